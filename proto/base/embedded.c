#include "proto/base/embedded.h"

slice_t embedded_find(const embedded_files_t *self, slice_t path) {
    for (size_t i = 0; i < self->count; i++)
        if (slice_is(path, self->items[i].path))
            return self->items[i].content;
    return (slice_t){0};
}
