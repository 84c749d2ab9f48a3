/* The `limit`, `cursor` and `next_cursor` of lists. */
#ifndef GATEWAY_API_V1_PAGING_H
#define GATEWAY_API_V1_PAGING_H

#include "gateway/api/api.h"

status_t paging_read(api_t *api, page_request_t *range);

/* Makes the JSON of a row, or NULL when its record cannot be read. */
typedef json_t *row_to_json_fn(const operation_t *operation, const page_row_t *row);

/* Defines row_to_json for rows that hold that type of record. */
#define DEFINE_ROW_TO_JSON(type, to_json)                                                          \
    static json_t *row_to_json(const operation_t *operation, const page_row_t *row) {              \
        type##_t record;                                                                           \
        return DECODE(operation->arena, type, row->record, &record) ? to_json(operation, &record)  \
                                                                    : NULL;                        \
    }

/* These reply with {"<plural>": [...], "next_cursor": ...}. The first takes the items. */
status_t paging_reply(api_t *api, const char *plural, json_t *items, slice_t next);
status_t paging_reply_rows(api_t *api, const char *plural, const page_t *page,
                           row_to_json_fn *to_json);

/* The whole of a route for a list without filters. */
typedef status_t list_fn(const operation_t *operation, page_request_t range, page_t *page);
status_t paging_serve(api_t *api, const char *plural, list_fn *list, row_to_json_fn *to_json);

/* Opaque text for a sort key. */
slice_t paging_token(arena_t *arena, slice_t sort_key);
bool paging_read_token(arena_t *arena, slice_t token, slice_t *sort_key);

#endif
