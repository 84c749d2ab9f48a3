/* Reading parts of a file that may be large or have bad sectors, in bounded memory. */
#ifndef STORAGE_FORMATS_DISK_FILE_H
#define STORAGE_FORMATS_DISK_FILE_H

#include "proto/base/slice.h"

/* Zeroed for ordinary reads. */
typedef struct {
    bool bypasses_cache; /* where the file system allows that */
    /* If set, this is called before each read from the disk. If it returns false, the read
     * fails. */
    bool (*pace)(void *context, size_t bytes);
    void *context;
} disk_access_t;

typedef struct disk_file disk_file_t;

/* NULL on failure, with errno set. */
disk_file_t *disk_file_open(const char *path, const disk_access_t *access);
void disk_file_close(disk_file_t **self_p);

/* The size when the file was opened. */
uint64_t disk_file_size(const disk_file_t *self);

/* False unless all of those bytes can be read. They last until the next call. */
bool disk_file_read(disk_file_t *self, uint64_t offset, uint64_t len, slice_t *bytes);

#endif
