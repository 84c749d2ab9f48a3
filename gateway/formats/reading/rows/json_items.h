/* Cutting JSON into its links as it comes in, since jansson reads only whole documents. They may
 * follow one another (NDJSON), or be in an array, which may be in an object such as {"data":
 * [...]}. */
#ifndef GATEWAY_FORMATS_READING_ROWS_JSON_ITEMS_H
#define GATEWAY_FORMATS_READING_ROWS_JSON_ITEMS_H

#include "proto/base/buffer.h"
#include "proto/base/status.h"

/* `fault` is NULL, or says why there is no text. The text has not been checked. */
typedef status_t json_item_fn(void *context, uint64_t line, slice_t text, const char *fault);

/* Zeroed but for the first two, it is ready. Free `item` afterwards. */
typedef struct {
    json_item_fn *take;
    void *context;

    buffer_t item;
    uint64_t lines_ended, item_line;
    size_t depth;
    size_t list_depth; /* of the items of the array that is being read; 0 outside one */
    size_t key_at;     /* where the item's last string starts */
    char previous;
    bool is_in_string, is_escaped;
    bool is_after_list; /* in the rest of the object around it */
    bool is_in_remark;  /* in a line that is not JSON */
    bool is_too_long;
} json_items_t;

/* Fails only when `take` does. */
status_t json_items_feed(json_items_t *self, slice_t text, bool is_last);

#endif
