#include "gateway/api/v1/paging.h"

#include <sodium.h>
#include <xxhash.h>

enum { DEFAULT_LIMIT = 50, SMALL_PAGE_ROWS = 100 };
enum { CHECK_BYTES = 3, BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

/* The check tells a cursor that was cut short or mistyped from a real one. */
slice_t paging_token(arena_t *arena, slice_t sort_key) {
    size_t len = sort_key.len + CHECK_BYTES;
    char *bytes = arena_alloc(arena, len);
    big_endian_write(slice_copy_to(bytes, sort_key), XXH3_64bits(sort_key.ptr, sort_key.len),
                     CHECK_BYTES);
    size_t size = sodium_base64_encoded_len(len, BASE64);
    return slice_of(
        sodium_bin2base64(arena_alloc(arena, size), size, (const uint8_t *)bytes, len, BASE64));
}

bool paging_read_token(arena_t *arena, slice_t token, slice_t *sort_key) {
    uint8_t *bytes = arena_alloc(arena, SORT_KEY_MAX_BYTES);
    size_t len = 0;
    if (sodium_base642bin(bytes, SORT_KEY_MAX_BYTES, token.ptr, token.len, NULL, &len, NULL,
                          BASE64) != 0 ||
        len <= CHECK_BYTES)
        return false;
    *sort_key = slice_at(bytes, len - CHECK_BYTES);
    return slice_equal(paging_token(arena, *sort_key), token);
}

status_t paging_read(api_t *api, page_request_t *range) {
    *range = (page_request_t){.limit = DEFAULT_LIMIT};
    TRY(api_number_parameter(api, "limit", 1, PAGE_MAX_ROWS, &range->limit));
    slice_t cursor = request_parameter(api->request, "cursor");
    if (cursor.len && !paging_read_token(api->arena, cursor, &range->after))
        return field_refuse(api->problem, "cursor", "is not the next_cursor of an earlier page");
    return range->limit > SMALL_PAGE_ROWS ? api_await_memory(api) : ST_OK;
}

status_t paging_reply(api_t *api, const char *plural, json_t *items, slice_t next) {
    json_t *cursor = next.len ? json_of_text(paging_token(api->arena, next)) : json_null();
    return reply_json(api->request, 200,
                      json_pack("{s:o, s:o}", plural, items, "next_cursor", cursor));
}

status_t paging_reply_rows(api_t *api, const char *plural, const page_t *page,
                           row_to_json_fn *to_json) {
    json_t *items = json_array();
    for (size_t i = 0; i < page->rows.count; i++) {
        if (json_array_append_new(items, to_json(&api->operation, &page->rows.items[i])) != 0) {
            json_decref(items);
            return reply_json(api->request, 200, NULL);
        }
    }
    return paging_reply(api, plural, items, page->stopped_at);
}

status_t paging_serve(api_t *api, const char *plural, list_fn *list, row_to_json_fn *to_json) {
    page_request_t range;
    page_t page;
    TRY(paging_read(api, &range));
    TRY(list(&api->operation, range, &page));
    return paging_reply_rows(api, plural, &page, to_json);
}
