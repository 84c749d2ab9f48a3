#include "storage/core/key.h"

#include "proto/base/buffer.h"
#include "proto/base/memory.h"

void key_start(key_builder_t *self, char kind) {
    self->bytes[0] = kind;
    self->len = 1;
}

void key_add_bytes(key_builder_t *self, slice_t bytes) {
    /* Only a damaged record could overflow, and that must not abort: its key is cut short. */
    bytes = slice_head(bytes, KEY_MAX_BYTES - self->len);
    slice_copy_to(self->bytes + self->len, bytes);
    self->len += bytes.len;
}

void key_add_text(key_builder_t *self, slice_t text) {
    key_add_bytes(self, text);
    key_add_number(self, 0, 1);
}

void key_add_number(key_builder_t *self, uint64_t number, size_t width) {
    char bytes[sizeof number];
    INVARIANT(width <= sizeof bytes);
    big_endian_write(bytes, number, width);
    key_add_bytes(self, slice_at(bytes, width));
}

slice_t key_finish(const key_builder_t *self, arena_t *arena) {
    return arena_copy(arena, slice_at(self->bytes, self->len));
}

slice_t key_take_text(slice_t *rest) {
    return slice_cut(rest, '\0');
}

uint64_t key_take_number(slice_t *rest, size_t width) {
    uint64_t number = big_endian_read(slice_head(*rest, width));
    *rest = slice_skip(*rest, width);
    return number;
}
