/* Finds where each link of a JSON file starts and ends, as the text arrives; jansson then parses
 * each. The links may follow one another (NDJSON), or be in an array, which may be in an object
 * such as {"data": [...]}.
 *
 * Two libraries were tried for this step. jansson 2.14 reads only a whole array, which took 83 MB
 * for a file of 9 MB. YAJL 2.1 streams, but cannot go on after an error. With one bad escape in the
 * 10th of 1,000 links, jansson gave none and YAJL gave 9, where only that link should be lost. */
#ifndef GATEWAY_FORMATS_READING_ROWS_JSON_ITEMS_H
#define GATEWAY_FORMATS_READING_ROWS_JSON_ITEMS_H

#include "proto/base/buffer.h"
#include "proto/base/status.h"

/* `fault` is NULL, or says why there is no text. The text has not been checked. */
typedef status_t json_item_fn(void *context, uint64_t line, slice_t text, const char *fault);

/* Set `take` and `context`, and zero the rest. Free `item` afterwards. */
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
    bool is_after_list;    /* in the rest of the object around it */
    bool is_in_plain_line; /* in a line that is not JSON */
    bool is_too_long;
} json_items_t;

/* Fails only when `take` does. */
status_t json_items_feed(json_items_t *self, slice_t text, bool is_last);

#endif
