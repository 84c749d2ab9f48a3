#include "proto/model/links/lost_codes.h"

static id_span_t *find(id_span_list_t self, slice_t key, uint64_t region) {
    for (size_t i = 0; i < self.count; i++)
        if (self.items[i].region == region && slice_equal(self.items[i].key, key))
            return &self.items[i];
    return NULL;
}

uint64_t id_spans_limit(id_span_list_t self, slice_t key, uint64_t region) {
    const id_span_t *span = find(self, key, region);
    return span ? span->limit : 0;
}

void id_spans_add(id_span_list_t *self, arena_t *arena, id_span_t span) {
    id_span_t *known = find(*self, span.key, span.region);
    if (known) {
        known->limit = MAX(span.limit, known->limit);
    } else if (span.key.len == GENERATED_CODE_KEY_BYTES) {
        /* A list that was decoded cannot grow in place. */
        id_span_list_t longer = {0};
        for (size_t i = 0; i < self->count; i++)
            LIST_ADD(arena, longer) = self->items[i];
        span.key = arena_copy(arena, span.key);
        LIST_ADD(arena, longer) = span;
        *self = longer;
    }
}

bool id_spans_include(id_span_list_t self, slice_t code) {
    for (size_t i = 0; i < self.count; i++) {
        const id_span_t *span = &self.items[i];
        uint64_t id;
        if (span->key.len == GENERATED_CODE_KEY_BYTES &&
            generated_code_to_id(code, (const uint8_t *)span->key.ptr, (unsigned)span->region,
                                 &id) &&
            id < span->limit)
            return true;
    }
    return false;
}
