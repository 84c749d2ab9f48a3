/* Bytes that grow. A zeroed buffer_t is empty and ready; callers bound what they add. */
#ifndef PROTO_BASE_BUFFER_H
#define PROTO_BASE_BUFFER_H

#include <stdarg.h>

#include "proto/base/slice.h"

typedef struct {
    char *ptr;
    size_t len;
    size_t capacity;
} buffer_t;

static inline slice_t buffer_slice(const buffer_t *self) {
    return (slice_t){self->ptr, self->len};
}

/* Makes room for `len` more bytes and returns where they go. The caller advances self->len. */
char *buffer_reserve(buffer_t *self, size_t len) __attribute__((returns_nonnull));
void buffer_add(buffer_t *self, slice_t bytes);
void buffer_add_text(buffer_t *self, const char *text);
void buffer_add_byte(buffer_t *self, uint8_t byte);
/* The low `width` bytes, most significant first, so that keys sort as numbers do. */
void buffer_add_big_endian(buffer_t *self, uint64_t value, size_t width);
void buffer_printf(buffer_t *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(buffer_t *self, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Empties it, and gives back the memory if an unusually large use made it grow. */
void buffer_clear(buffer_t *self);
void buffer_free(buffer_t *self);

static inline void big_endian_write(char *place, uint64_t value, size_t width) {
    for (size_t i = width; i-- > 0; value >>= 8)
        place[i] = (char)value;
}

/* Reads all of `bytes`, at most eight. */
static inline uint64_t big_endian_read(slice_t bytes) {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[i];
    return value;
}

#endif
