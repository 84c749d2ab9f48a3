#include "storage/allocator/ranges.h"

#include "storage/core/key.h"

slice_t range_key(arena_t *arena, uint64_t id) {
    key_builder_t key;
    key_start(&key, 'R');
    key_add_number(&key, id, 8);
    return key_finish(&key, arena);
}

status_t ranges_list(const view_t *view, uint64_t first_id, scan_direction_t direction,
                     size_t limit, range_list_t *ranges) {
    key_range_t keys = {range_key(view->arena, first_id), range_key(view->arena, UINT64_MAX)};
    cursor_t *cursor = cursor_open(view, FAMILY_RECORDS, keys, direction);
    *ranges = (range_list_t){0};
    status_t status = ST_OK;
    slice_t key, value;
    while (status == ST_OK && ranges->count < limit && cursor_next(cursor, &key, &value))
        status = view_decode(view, &range_type, value, &LIST_ADD(view->arena, *ranges));
    TRY(cursor_close(&cursor));
    return status;
}
