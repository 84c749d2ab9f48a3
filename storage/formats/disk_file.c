#include "storage/formats/disk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/buffer.h"
#include "proto/base/memory.h"

/* A read that bypasses the cache must be aligned, in the file and in memory. */
enum { ALIGNMENT = 4096, READ_AHEAD_BYTES = 128 * 1024 };

struct disk_file {
    int descriptor;
    disk_access_t access;
    uint64_t size;
    buffer_t memory;
    slice_t window; /* what was read last */
    uint64_t window_offset;
};

disk_file_t *disk_file_open(const char *path, const disk_access_t *access) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    if (access->bypasses_cache)
        (void)fcntl(descriptor, F_SETFL, O_DIRECT);
    struct stat info = {0};
    (void)fstat(descriptor, &info);
    disk_file_t *self = memory_new(sizeof *self);
    *self =
        (disk_file_t){.descriptor = descriptor, .access = *access, .size = (uint64_t)info.st_size};
    return self;
}

void disk_file_close(disk_file_t **self_p) {
    disk_file_t *self = *self_p;
    if (!self)
        return;
    close(self->descriptor);
    buffer_free(&self->memory);
    free(self);
    *self_p = NULL;
}

uint64_t disk_file_size(const disk_file_t *self) {
    return self->size;
}

static bool window_has(const disk_file_t *self, uint64_t offset, uint64_t len) {
    return offset >= self->window_offset && offset + len <= self->window_offset + self->window.len;
}

static void fill_window(disk_file_t *self, uint64_t offset, uint64_t len) {
    uint64_t first = offset / ALIGNMENT * ALIGNMENT;
    uint64_t end = offset + len < self->size ? offset + len : self->size;
    size_t wanted = (end - first + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    self->window = (slice_t){0};
    if (self->access.pace && !self->access.pace(self->access.context, wanted))
        return;
    char *place = buffer_reserve(&self->memory, wanted + ALIGNMENT);
    place += -(uintptr_t)place % ALIGNMENT;
    ssize_t got = pread(self->descriptor, place, wanted, (off_t)first);
    /* Some file systems accept O_DIRECT and then refuse the read. */
    if (got < 0 && errno == EINVAL && fcntl(self->descriptor, F_SETFL, 0) == 0)
        got = pread(self->descriptor, place, wanted, (off_t)first);
    self->window = slice_at(place, got < 0 ? 0 : (size_t)got);
    self->window_offset = first;
}

bool disk_file_read(disk_file_t *self, uint64_t offset, uint64_t len, slice_t *bytes) {
    if (offset > self->size || len > self->size - offset)
        return false;
    if (!window_has(self, offset, len))
        fill_window(self, offset, len + READ_AHEAD_BYTES);
    /* A bad sector may have been in the part that was only read ahead. */
    if (!window_has(self, offset, len))
        fill_window(self, offset, len);
    *bytes = slice_head(slice_skip(self->window, offset - self->window_offset), len);
    return window_has(self, offset, len);
}
