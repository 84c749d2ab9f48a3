#include "proto/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/memory.h"

enum { SMALL_CHUNK = 8 * 1024, LARGE_CHUNK = 64 * 1024, ALIGNMENT = 8 };

/* So that AddressSanitizer sees an overflow from one allocation into the next. */
#ifdef SHORTWIRE_ASAN
#include <sanitizer/asan_interface.h>
enum { GAP = ALIGNMENT };
#else
#define ASAN_POISON_MEMORY_REGION(place, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(place, size) (void)0
enum { GAP = 0 };
#endif

struct arena_chunk {
    arena_chunk_t *older;
    size_t used;
    size_t capacity;
    alignas(ALIGNMENT) char bytes[];
};

static char *take(arena_t *self, size_t wanted) {
    size_t size = (wanted + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    arena_chunk_t *chunk = self->newest;
    if (!chunk || size > chunk->capacity - chunk->used) {
        size_t usual = chunk ? LARGE_CHUNK : SMALL_CHUNK;
        size_t capacity = MAX(size, usual);
        chunk = memory_resize(NULL, sizeof *chunk + capacity);
        *chunk = (arena_chunk_t){.older = self->newest, .capacity = capacity};
        self->newest = chunk;
        ASAN_POISON_MEMORY_REGION(chunk->bytes, capacity);
    }
    char *place = chunk->bytes + chunk->used;
    chunk->used += size;
    ASAN_UNPOISON_MEMORY_REGION(place, wanted);
    return place;
}

void *arena_alloc(arena_t *self, size_t size) {
    return memset(take(self, size), 0, size);
}

void *arena_grow(arena_t *self, void *items, size_t count, size_t item_size) {
    enum { FIRST_ROOM = 4 };
    /* The room doubles, so it is used up exactly when the count is a power of two. */
    if (count && (count < FIRST_ROOM || (count & (count - 1))))
        return items;
    char *grown = arena_alloc(self, (count ? 2 * count : FIRST_ROOM) * item_size);
    slice_copy_to(grown, slice_at(items, count * item_size));
    return grown;
}

slice_t arena_copy(arena_t *self, slice_t bytes) {
    char *copy = take(self, bytes.len + 1);
    *slice_copy_to(copy, bytes) = '\0';
    return (slice_t){copy, bytes.len};
}

const char *arena_string(arena_t *self, slice_t bytes) {
    return arena_copy(self, bytes).ptr;
}

slice_t arena_printf(arena_t *self, const char *format, ...) {
    char usual[512];
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    INVARIANT(len >= 0);
    if ((size_t)len < sizeof usual)
        return arena_copy(self, slice_at(usual, (size_t)len));
    char *text = take(self, (size_t)len + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)len + 1, format, arguments);
    va_end(arguments);
    return (slice_t){text, (size_t)len};
}

void arena_reset(arena_t *self) {
    while (self->newest && (self->newest->older || self->newest->capacity > SMALL_CHUNK)) {
        arena_chunk_t *older = self->newest->older;
        free(self->newest);
        self->newest = older;
    }
    if (self->newest) {
        ASAN_POISON_MEMORY_REGION(self->newest->bytes, self->newest->used);
        self->newest->used = 0;
    }
}

void arena_free(arena_t *self) {
    arena_reset(self);
    free(self->newest);
    self->newest = NULL;
}
