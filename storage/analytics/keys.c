#include "storage/analytics/keys.h"

#include "storage/core/key.h"

enum { KIND_CLICKS = 'e', KIND_SEEN = 's', KIND_LINK = 'l', KIND_TENANT = 't', DAY_BYTES = 3 };

slice_t click_log_key(arena_t *arena, uint64_t number, uint64_t day) {
    key_draft_t key;
    key_start(&key, KIND_CLICKS);
    key_add_number(&key, number, 8);
    key_add_number(&key, day, DAY_BYTES);
    return key_finish(&key, arena);
}

bool key_is_in_click_log(slice_t key) {
    return key.len && key.ptr[0] == KIND_CLICKS;
}

slice_t click_log_end_key(void) {
    return SLICE("n");
}

slice_t seen_page_key(arena_t *arena, uint64_t source, uint64_t page) {
    key_draft_t key;
    key_start(&key, KIND_SEEN);
    key_add_number(&key, source, 8);
    key_add_number(&key, page, 8);
    return key_finish(&key, arena);
}

slice_t rollup_key(arena_t *arena, const click_link_t *link, uint64_t day) {
    key_draft_t key;
    key_start(&key, link->code.len ? KIND_LINK : KIND_TENANT);
    key_add_text(&key, link->tenant_id);
    if (link->code.len) {
        key_add_text(&key, link->domain);
        key_add_text(&key, link->code);
    }
    key_add_number(&key, day, DAY_BYTES);
    return key_finish(&key, arena);
}

uint64_t rollup_key_day(slice_t key) {
    return big_endian_read(slice_skip(key, key.len - DAY_BYTES));
}
