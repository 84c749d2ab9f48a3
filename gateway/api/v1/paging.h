/* The `limit`, `cursor` and `next_cursor` of lists. */
#ifndef GATEWAY_API_V1_PAGING_H
#define GATEWAY_API_V1_PAGING_H

#include "gateway/api/api.h"

status_t paging_read(api_t *api, page_request_t *range);

/* Makes the JSON of a row, or NULL when its record cannot be read. */
typedef json_t *row_to_json_fn(const operation_t *operation, const page_row_t *row);

/* {"<plural>": [...], "next_cursor": ...}, or NULL. */
json_t *paging_to_json(api_t *api, const char *plural, const page_t *page, row_to_json_fn *to_json);

/* Opaque text for a sort key. */
slice_t paging_token(arena_t *arena, slice_t sort_key);
bool paging_read_token(arena_t *arena, slice_t token, slice_t *sort_key);

/* A list of records from the gateway's copy of the directory. */
typedef struct {
    const char *plural;
    slice_t prefixes[2];
    /* The record's sort key, or empty to leave it out. */
    slice_t (*sort_key_of)(const operation_t *operation, arena_t *scratch, slice_t record);
    row_to_json_fn *to_json;
} mirrored_list_t;

status_t paging_reply_from_mirror(api_t *api, const mirrored_list_t *list);

#endif
