/* A source's sequence numbers are stored as pages of bits. A page that was filled in order takes a
 * few bytes, and one filled in random order takes at most PAGE_BYTES. */
#include "storage/analytics/click_dedupe.h"

#include "storage/analytics/keys.h"

enum { PAGE_BYTES = 4096, PAGE_IDS = 8 * PAGE_BYTES };

/* clang-format off */
#define SEEN_PAGE_FIELDS(F, R) \
    F(R, 1, u64, full_bytes) /* how many bytes at the start have every bit set */ \
    F(R, 2, bytes, bits)     /* the bytes after those, without the zeroes at the end */
RECORD(seen_page, SEEN_PAGE_FIELDS);
/* clang-format on */

static status_t load_page(const view_t *view, slice_t key, uint8_t bits[PAGE_BYTES]) {
    seen_page_t page;
    TRY(allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, key, seen_page, &page)));
    if (page.full_bytes > PAGE_BYTES || page.bits.len > PAGE_BYTES - page.full_bytes)
        return problem_set(view->problem, ST_CORRUPT, "a stored page of event ids is too long");
    memset(bits, 0, PAGE_BYTES);
    memset(bits, UINT8_MAX, page.full_bytes);
    slice_copy_to((char *)bits + page.full_bytes, page.bits);
    return ST_OK;
}

static slice_t encode_page(arena_t *arena, const uint8_t bits[PAGE_BYTES]) {
    size_t full = 0, end = PAGE_BYTES;
    while (full < PAGE_BYTES && bits[full] == UINT8_MAX)
        full++;
    while (end > full && !bits[end - 1])
        end--;
    return ENCODE(arena, seen_page, (&(seen_page_t){full, slice_at(bits + full, end - full)}));
}

status_t clicks_keep_new(const view_t *view, click_batch_t *batch, change_t *change) {
    size_t kept = 0;
    for (size_t next = 0; next < batch->count;) {
        uint64_t page = batch->clicks[next].sequence / PAGE_IDS;
        slice_t key = seen_page_key(view->arena, batch->source, page);
        uint8_t bits[PAGE_BYTES];
        TRY(load_page(view, key, bits));
        size_t kept_before = kept;
        for (; next < batch->count && batch->clicks[next].sequence / PAGE_IDS == page; next++) {
            size_t id = batch->clicks[next].sequence % PAGE_IDS;
            if (bits[id / 8] >> id % 8 & 1)
                continue;
            bits[id / 8] |= (uint8_t)(1U << id % 8);
            batch->clicks[kept++] = batch->clicks[next];
        }
        if (kept > kept_before)
            change_put(change, view->arena, key, encode_page(view->arena, bits));
    }
    batch->count = kept;
    return ST_OK;
}
