/* Memory for one request, freed all at once. A zeroed arena_t is empty and ready. */
#ifndef PROTO_BASE_ARENA_H
#define PROTO_BASE_ARENA_H

#include "proto/base/slice.h"

typedef struct arena_chunk arena_chunk_t;
typedef struct {
    arena_chunk_t *newest;
} arena_t;

/* Zeroed and aligned for any of our types. */
void *arena_alloc(arena_t *self, size_t size) __attribute__((returns_nonnull));
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc((arena), sizeof(type) * (count)))

/* Room for one more item in an array that only this function has grown, from none. */
void *arena_grow(arena_t *self, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
/* A new last item, to assign to, in a struct of `items` and `count` that only this has grown. */
#define LIST_ADD(arena, list)                                                                      \
    (*((list).items = arena_grow(arena, (list).items, (list).count, sizeof *(list).items),         \
       &(list).items[(list).count++]))

/* These three add a terminator after the bytes. */
slice_t arena_copy(arena_t *self, slice_t bytes);
const char *arena_string(arena_t *self, slice_t bytes) __attribute__((returns_nonnull));
slice_t arena_printf(arena_t *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Frees everything but keeps a first small chunk, so that ordinary requests never call malloc. */
void arena_reset(arena_t *self);
void arena_free(arena_t *self);

#endif
