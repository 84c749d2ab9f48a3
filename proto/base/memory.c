#include "proto/base/memory.h"

#include <stdio.h>
#include <stdlib.h>

void invariant_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "shortwire: invariant broken at %s:%d: %s\n", file, line, condition);
    abort();
}

void *memory_new(size_t size) {
    void *block = calloc(1, size ? size : 1);
    INVARIANT(block != NULL);
    return block;
}

void *memory_resize(void *block, size_t size) {
    void *resized = realloc(block, size ? size : 1);
    INVARIANT(resized != NULL);
    return resized;
}
