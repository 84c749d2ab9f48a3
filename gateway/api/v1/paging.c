#include "gateway/api/v1/paging.h"

#include <sodium.h>
#include <xxhash.h>

#include "gateway/formats/json/fields.h"

enum { DEFAULT_LIMIT = 50, CHECK_BYTES = 3, BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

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
    return ST_OK;
}

json_t *paging_to_json(api_t *api, const char *plural, const page_t *page,
                       row_to_json_fn *to_json) {
    json_t *items = json_array();
    for (size_t i = 0; i < page->rows.count; i++) {
        if (json_array_append_new(items, to_json(&api->operation, &page->rows.items[i])) != 0) {
            json_decref(items);
            return NULL;
        }
    }
    return json_pack("{s:o, s:o}", plural, items, "next_cursor",
                     page->stopped_at.len ? json_of_text(paging_token(api->arena, page->stopped_at))
                                          : json_null());
}

typedef struct {
    api_t *api;
    const mirrored_list_t *list;
    page_request_t range;
    arena_t scratch;
    page_t page;
} collector_t;

static void collect(slice_t record, void *context) {
    collector_t *self = context;
    arena_t *arena = self->api->arena;
    slice_t sort_key = self->list->sort_key_of(&self->api->operation, &self->scratch, record);
    if (slice_compare(sort_key, self->range.after) > 0)
        LIST_ADD(arena, self->page.rows) =
            (page_row_t){arena_copy(arena, sort_key), arena_copy(arena, record)};
    arena_reset(&self->scratch);
}

status_t paging_reply_from_mirror(api_t *api, const mirrored_list_t *list) {
    directory_cache_t *directory_cache = api->operation.service->directory_cache;
    collector_t collector = {.api = api, .list = list};
    TRY(paging_read(api, &collector.range));
    directory_cache_catch_up(directory_cache, api->arena);
    for (size_t i = 0; i < COUNT_OF(list->prefixes) && list->prefixes[i].len; i++)
        directory_cache_visit(directory_cache, list->prefixes[i], collect, &collector);
    arena_free(&collector.scratch);
    page_t page = page_merge(api->arena, &collector.page, 1, collector.range.limit);
    return reply_json(api->request, 200, paging_to_json(api, list->plural, &page, list->to_json));
}
