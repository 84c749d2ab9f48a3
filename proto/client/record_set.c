#include "proto/client/record_set.h"

#include <stdlib.h>

#define ITEM_BYTES sizeof(raw_record_t *)

size_t record_set_seek(const record_set_t *self, slice_t key) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slice_compare(self->items[middle]->key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static raw_record_t *copy_of(const raw_record_t *record) {
    raw_record_t *copy = memory_resize(NULL, sizeof *copy + record->key.len + record->value.len);
    char *key = (char *)(copy + 1);
    char *value = slice_copy_to(key, record->key);
    slice_copy_to(value, record->value);
    *copy = (raw_record_t){{key, record->key.len}, {value, record->value.len}};
    return copy;
}

static void apply(record_set_t *self, const raw_record_t *record) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        self->items = memory_resize(self->items, self->capacity * ITEM_BYTES);
    }
    size_t at = record_set_seek(self, record->key);
    if (at < self->count && slice_equal(self->items[at]->key, record->key)) {
        free(self->items[at]);
        memmove(self->items + at, self->items + at + 1, (--self->count - at) * ITEM_BYTES);
    }
    if (record->value.len) {
        memmove(self->items + at + 1, self->items + at, (self->count++ - at) * ITEM_BYTES);
        self->items[at] = copy_of(record);
    }
}

void record_set_apply(record_set_t *self, raw_record_list_t records) {
    for (size_t i = 0; i < records.count; i++)
        apply(self, &records.items[i]);
}

void record_set_free(record_set_t *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free(self->items);
    *self = (record_set_t){0};
}
