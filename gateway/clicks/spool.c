/* A file is a run of frames: MAGIC, the batch's length, its XXH3, and the batch. After damage, the
 * reader looks for the next MAGIC. */
#include "gateway/clicks/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/file.h"
#include "proto/wire/click_batch.h"

#define MAGIC SLICE("\xc1sw1")
#define SUFFIX ".clicks"

enum { AT_LENGTH = 4, AT_CHECKSUM = 8, HEAD_BYTES = 16, NAME_DIGITS = 15, MAX_DAMAGED_FILES = 64 };
enum { FILE_FULL_BYTES = 1024 * 1024, FILE_MAX_BYTES = 2 * FILE_FULL_BYTES + BATCH_MAX_BYTES };

struct spool {
    char *path;
    DIR *directory;
    uint64_t max_bytes;
    int64_t synced_before; /* files older than this one are synced */

    pthread_mutex_t mutex;
    uint64_t bytes;
    int64_t newest;
    int appending; /* the newest file, or -1 */
    size_t appended_bytes;
    bool is_synced;
};

typedef struct {
    char text[32];
} name_t;

static name_t name_of(int64_t started_ms) {
    name_t name;
    snprintf(name.text, sizeof name.text, "%0*" PRId64 SUFFIX, NAME_DIGITS, started_ms);
    return name;
}

/* Walks our files, in no order, after a rewinddir. */
static bool next_file(spool_t *self, int64_t *started_ms) {
    for (const struct dirent *entry; (entry = readdir(self->directory));) {
        slice_t name = slice_of(entry->d_name);
        uint64_t number;
        if (slice_is(slice_skip(name, NAME_DIGITS), SUFFIX) &&
            slice_to_u64(slice_head(name, NAME_DIGITS), &number)) {
            *started_ms = (int64_t)number;
            return true;
        }
    }
    return false;
}

static int open_file(const spool_t *self, int64_t started_ms, int flags) {
    return openat(dirfd(self->directory), name_of(started_ms).text, flags | O_CLOEXEC, 0600);
}

static uint64_t size_of(const spool_t *self, int64_t started_ms) {
    struct stat info;
    return fstatat(dirfd(self->directory), name_of(started_ms).text, &info, 0) == 0
               ? (uint64_t)info.st_size
               : 0;
}

static status_t cannot(const spool_t *self, const char *action, int error, problem_t *problem) {
    return problem_set(problem, ST_STORAGE, "cannot %s the click spool %s: %s", action, self->path,
                       strerror(error));
}

static void stop_appending(spool_t *self) {
    if (self->appending >= 0)
        close(self->appending);
    self->appending = -1;
}

spool_t *spool_open(const char *directory, uint64_t max_bytes, problem_t *problem) {
    if (directory_make(directory, problem) != ST_OK)
        return NULL;
    spool_t *self = memory_new(sizeof *self);
    *self = (spool_t){.path = strdup(directory), .max_bytes = max_bytes, .appending = -1};
    pthread_mutex_init(&self->mutex, NULL);
    if (access(directory, W_OK) != 0 || !(self->directory = opendir(directory))) {
        cannot(self, "use", errno, problem);
        spool_close(&self);
        return NULL;
    }
    for (int64_t started_ms; next_file(self, &started_ms);) {
        self->bytes += size_of(self, started_ms);
        self->newest = started_ms > self->newest ? started_ms : self->newest;
    }
    return self;
}

void spool_close(spool_t **self_p) {
    spool_t *self = *self_p;
    if (!self)
        return;
    stop_appending(self);
    if (self->directory)
        closedir(self->directory);
    pthread_mutex_destroy(&self->mutex);
    free(self->path);
    free(self);
    *self_p = NULL;
}

static status_t start_file(spool_t *self, int64_t now_ms, problem_t *problem) {
    stop_appending(self);
    self->newest = now_ms > self->newest ? now_ms : self->newest + 1;
    self->appending = open_file(self, self->newest, O_WRONLY | O_CREAT | O_EXCL);
    self->appended_bytes = 0;
    return self->appending < 0 ? cannot(self, "write to", errno, problem) : ST_OK;
}

static status_t append_frame(spool_t *self, slice_t batch, int64_t now_ms, problem_t *problem) {
    size_t size = HEAD_BYTES + batch.len;
    if (self->bytes + size > self->max_bytes)
        return problem_set(problem, ST_STORAGE,
                           "the click spool %s is full; bring analytics back or raise --spool-mb",
                           self->path);
    if (self->appending < 0 || self->appended_bytes >= FILE_FULL_BYTES)
        TRY(start_file(self, now_ms, problem));
    char head[HEAD_BYTES];
    slice_copy_to(head, MAGIC);
    big_endian_write(head + AT_LENGTH, batch.len, 4);
    big_endian_write(head + AT_CHECKSUM, XXH3_64bits(batch.ptr, batch.len), 8);
    const struct iovec parts[] = {{head, sizeof head}, {(void *)batch.ptr, batch.len}};
    errno = ENOSPC; /* what a short write means */
    /* Writes at an offset, so that the next frame overwrites a torn one. */
    if (pwritev(self->appending, parts, 2, (off_t)self->appended_bytes) != (ssize_t)size)
        return cannot(self, "write to", errno, problem);
    self->appended_bytes += size;
    self->bytes += size;
    self->is_synced = false;
    return ST_OK;
}

status_t spool_append(spool_t *self, slice_t batch, int64_t now_ms, problem_t *problem) {
    pthread_mutex_lock(&self->mutex);
    status_t status = append_frame(self, batch, now_ms, problem);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

uint64_t spool_bytes(spool_t *self) {
    pthread_mutex_lock(&self->mutex);
    uint64_t bytes = self->bytes;
    pthread_mutex_unlock(&self->mutex);
    return bytes;
}

static bool read_frame(slice_t bytes, slice_t *batch) {
    if (bytes.len < HEAD_BYTES || !slice_starts_with(bytes, MAGIC))
        return false;
    size_t len = big_endian_read(slice_at(bytes.ptr + AT_LENGTH, 4));
    *batch = slice_head(slice_skip(bytes, HEAD_BYTES), len);
    return batch->len == len &&
           XXH3_64bits(batch->ptr, len) == big_endian_read(slice_at(bytes.ptr + AT_CHECKSUM, 8));
}

static void read_frames(arena_t *arena, slice_t rest, spool_file_t *file) {
    while (rest.len) {
        slice_t batch;
        bool is_intact = read_frame(rest, &batch);
        if (is_intact)
            LIST_ADD(arena, file->batches) = batch;
        else
            file->is_damaged = true;
        rest = slice_skip(rest, is_intact ? HEAD_BYTES + batch.len : 1);
    }
}

static bool claim_oldest(spool_t *self, int64_t *oldest) {
    *oldest = INT64_MAX;
    pthread_mutex_lock(&self->mutex);
    rewinddir(self->directory);
    for (int64_t started_ms; next_file(self, &started_ms);)
        *oldest = started_ms < *oldest ? started_ms : *oldest;
    if (*oldest >= self->newest)
        stop_appending(self);
    /* Also corrects the count of bytes if someone has removed files. */
    if (*oldest == INT64_MAX)
        self->bytes = 0;
    pthread_mutex_unlock(&self->mutex);
    return *oldest != INT64_MAX;
}

static status_t read_file(const spool_t *self, arena_t *arena, spool_file_t *file,
                          problem_t *problem) {
    int descriptor = open_file(self, file->started_ms, O_RDONLY);
    if (descriptor < 0)
        return cannot(self, "read", errno, problem);
    uint64_t size = size_of(self, file->started_ms);
    size_t wanted = size < FILE_MAX_BYTES ? size : FILE_MAX_BYTES;
    char *bytes = arena_alloc(arena, wanted);
    ssize_t len = read(descriptor, bytes, wanted);
    int error = errno;
    close(descriptor);
    /* A bad sector will not get better, and must not hold up the files behind it. */
    if (len < 0 && error != EIO)
        return cannot(self, "read", error, problem);
    file->is_damaged = len != (ssize_t)size;
    read_frames(arena, slice_at(bytes, len < 0 ? 0 : (size_t)len), file);
    return ST_OK;
}

status_t spool_read_oldest(spool_t *self, arena_t *arena, spool_file_t *file, problem_t *problem) {
    *file = (spool_file_t){0};
    return claim_oldest(self, &file->started_ms) ? read_file(self, arena, file, problem)
                                                 : ST_NOT_FOUND;
}

status_t spool_inspect(const char *directory, arena_t *arena, text_list_t *damaged,
                       problem_t *problem) {
    spool_t self = {.path = (char *)directory, .directory = opendir(directory)};
    if (!self.directory)
        return errno == ENOENT ? ST_OK : cannot(&self, "read", errno, problem);
    status_t status = ST_OK;
    arena_t file_arena = {0};
    for (int64_t started_ms; status == ST_OK && next_file(&self, &started_ms);) {
        spool_file_t file = {.started_ms = started_ms};
        arena_reset(&file_arena);
        status = read_file(&self, &file_arena, &file, problem);
        if (file.is_damaged)
            LIST_ADD(arena, *damaged) =
                slice_of(path_join(arena, directory, name_of(started_ms).text));
    }
    arena_free(&file_arena);
    closedir(self.directory);
    return status;
}

static void keep_damaged(const spool_t *self, int64_t started_ms) {
    arena_t arena = {0};
    problem_t unused;
    entry_list_t kept;
    const char *folder = arena_printf(&arena, "%s.damaged", self->path).ptr;
    name_t name = name_of(started_ms);
    if (directory_make(folder, &unused) == ST_OK &&
        directory_list(&arena, folder, &kept, &unused) == ST_OK && kept.count < MAX_DAMAGED_FILES)
        path_move(path_join(&arena, self->path, name.text), path_join(&arena, folder, name.text),
                  &unused);
    arena_free(&arena);
}

status_t spool_remove(spool_t *self, const spool_file_t *file, problem_t *problem) {
    uint64_t size = size_of(self, file->started_ms);
    if (file->is_damaged)
        keep_damaged(self, file->started_ms);
    if (unlinkat(dirfd(self->directory), name_of(file->started_ms).text, 0) != 0 && errno != ENOENT)
        return cannot(self, "remove a file from", errno, problem);
    pthread_mutex_lock(&self->mutex);
    self->bytes -= size < self->bytes ? size : self->bytes;
    pthread_mutex_unlock(&self->mutex);
    return ST_OK;
}

status_t spool_sync(spool_t *self, problem_t *problem) {
    pthread_mutex_lock(&self->mutex);
    bool was_synced = self->is_synced;
    int64_t newest = self->newest;
    self->is_synced = true;
    pthread_mutex_unlock(&self->mutex);
    if (was_synced)
        return ST_OK;
    int error = 0;
    rewinddir(self->directory);
    for (int64_t started_ms; next_file(self, &started_ms);) {
        if (started_ms < self->synced_before)
            continue;
        int descriptor = open_file(self, started_ms, O_RDONLY);
        if (descriptor < 0 || fdatasync(descriptor) != 0)
            error = errno;
        if (descriptor >= 0)
            close(descriptor);
    }
    if (fsync(dirfd(self->directory)) != 0)
        error = errno;
    self->synced_before = newest;
    return error ? cannot(self, "sync", error, problem) : ST_OK;
}
