#include "proto/model/values/page.h"

#include <stdlib.h>

slice_t page_sort_key(arena_t *arena, int64_t time_us, slice_t rest) {
    char *key = arena_alloc(arena, SORT_KEY_TIME_BYTES + rest.len);
    big_endian_write(key, ~(uint64_t)time_us, SORT_KEY_TIME_BYTES);
    slice_copy_to(key + SORT_KEY_TIME_BYTES, rest);
    return slice_at(key, SORT_KEY_TIME_BYTES + rest.len);
}

static int compare_rows(const void *a, const void *b) {
    return slice_compare(((const page_row_t *)a)->sort_key, ((const page_row_t *)b)->sort_key);
}

page_t page_merge(arena_t *arena, const page_t *parts, size_t count, size_t limit) {
    page_t merged = {0};
    for (const page_t *part = parts; part < parts + count; part++)
        if (part->stopped_at.len &&
            (!merged.stopped_at.len || slice_compare(part->stopped_at, merged.stopped_at) < 0))
            merged.stopped_at = part->stopped_at;
    /* Past the place where one part stopped, it may have rows that belong in between. */
    for (const page_t *part = parts; part < parts + count; part++)
        for (size_t i = 0; i < part->rows.count; i++)
            if (!merged.stopped_at.len ||
                slice_compare(part->rows.items[i].sort_key, merged.stopped_at) <= 0)
                LIST_ADD(arena, merged.rows) = part->rows.items[i];
    if (merged.rows.count)
        qsort(merged.rows.items, merged.rows.count, sizeof(page_row_t), compare_rows);
    if (limit && merged.rows.count > limit) {
        merged.rows.count = limit;
        merged.stopped_at = merged.rows.items[limit - 1].sort_key;
    }
    return merged;
}
