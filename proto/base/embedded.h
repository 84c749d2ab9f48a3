/* Files that the build compiled into the executable, with embed_files in deploy/cmake. */
#ifndef PROTO_BASE_EMBEDDED_H
#define PROTO_BASE_EMBEDDED_H

#include "proto/base/slice.h"

typedef struct {
    const char *path;
    slice_t content;
} embedded_file_t;

typedef struct {
    const embedded_file_t *items;
    size_t count;
} embedded_files_t;

/* The file's content, which lasts for ever; its ptr is NULL when there is no such file. */
slice_t embedded_find(const embedded_files_t *self, slice_t path);

#endif
