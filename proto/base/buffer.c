#include "proto/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/base/memory.h"

enum { FIRST_CAPACITY = 256, KEPT_CAPACITY = 64 * 1024 };

char *buffer_reserve(buffer_t *self, size_t len) {
    if (!self->ptr || len > self->capacity - self->len) {
        size_t doubled = self->capacity ? self->capacity * 2 : FIRST_CAPACITY;
        self->capacity = self->len + len > doubled ? self->len + len : doubled;
        self->ptr = memory_resize(self->ptr, self->capacity);
    }
    return self->ptr + self->len;
}

void buffer_add(buffer_t *self, slice_t bytes) {
    slice_copy_to(buffer_reserve(self, bytes.len), bytes);
    self->len += bytes.len;
}

void buffer_add_text(buffer_t *self, const char *text) {
    buffer_add(self, slice_of(text));
}

void buffer_add_byte(buffer_t *self, uint8_t byte) {
    *buffer_reserve(self, 1) = (char)byte;
    self->len++;
}

void buffer_add_big_endian(buffer_t *self, uint64_t value, size_t width) {
    big_endian_write(buffer_reserve(self, width), value, width);
    self->len += width;
}

void buffer_vprintf(buffer_t *self, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *place = buffer_reserve(self, 1);
    size_t room = self->capacity - self->len;
    int len = vsnprintf(place, room, format, arguments);
    INVARIANT(len >= 0);
    if ((size_t)len >= room)
        vsnprintf(buffer_reserve(self, (size_t)len + 1), (size_t)len + 1, format, again);
    va_end(again);
    self->len += (size_t)len;
}

void buffer_printf(buffer_t *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(self, format, arguments);
    va_end(arguments);
}

void buffer_clear(buffer_t *self) {
    if (self->capacity > KEPT_CAPACITY)
        buffer_free(self);
    self->len = 0;
}

void buffer_free(buffer_t *self) {
    free(self->ptr);
    *self = (buffer_t){0};
}
