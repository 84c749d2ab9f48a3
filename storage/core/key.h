/* Building keys that sort as their parts do, and taking them apart again. */
#ifndef STORAGE_CORE_KEY_H
#define STORAGE_CORE_KEY_H

#include "proto/base/arena.h"

/* Callers bound every part, so that no key comes near this. */
enum { KEY_MAX_BYTES = 1024 };

typedef struct {
    size_t len;
    char bytes[KEY_MAX_BYTES];
} key_builder_t;

/* Starts a key with the byte that says what kind of row it is. */
void key_start(key_builder_t *self, char kind);
void key_add_bytes(key_builder_t *self, slice_t bytes);
/* Adds text, which must not contain NUL, and a terminating NUL. */
void key_add_text(key_builder_t *self, slice_t text);
void key_add_number(key_builder_t *self, uint64_t number, size_t width);
slice_t key_finish(const key_builder_t *self, arena_t *arena);

/* These consume the front of `rest`. A key that is too short gives empty text or a smaller number.
 */
slice_t key_take_text(slice_t *rest);
uint64_t key_take_number(slice_t *rest, size_t width);

#endif
