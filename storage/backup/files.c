#include "storage/backup/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/file.h"

enum { SEAL_BYTES = 8, WHOLE_MAX_BYTES = 256 * 1024 * 1024 };

status_t file_chunk_at(const void *source, uint64_t offset, arena_t *arena, slice_t *chunk,
                       problem_t *problem) {
    const char *path = source;
    char *bytes = arena_alloc(arena, CHECKPOINT_CHUNK_BYTES);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = file < 0 ? -1 : pread(file, bytes, CHECKPOINT_CHUNK_BYTES, (off_t)offset);
    int error = errno;
    if (file >= 0)
        close(file);
    *chunk = slice_at(bytes, len < 0 ? 0 : (size_t)len);
    return len < 0 ? file_failure(problem, "read", path, error) : ST_OK;
}

status_t file_measure(const char *path, arena_t *arena, store_file_t *file, problem_t *problem) {
    XXH3_state_t *state = XXH3_createState();
    INVARIANT(state);
    XXH3_128bits_reset(state);
    arena_t scratch = {0};
    slice_t chunk;
    status_t status;
    file->size = 0;
    while ((status = file_chunk_at(path, file->size, &scratch, &chunk, problem)) == ST_OK &&
           chunk.len) {
        XXH3_128bits_update(state, chunk.ptr, chunk.len);
        file->size += chunk.len;
        arena_reset(&scratch);
    }
    XXH128_hash_t sum = XXH3_128bits_digest(state);
    file->checksum = arena_printf(arena, "%016" PRIx64 "%016" PRIx64, sum.high64, sum.low64);
    arena_free(&scratch);
    XXH3_freeState(state);
    return status;
}

status_t file_verify(const char *path, const store_file_t *expected, problem_t *problem) {
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return problem_set(problem, ST_CORRUPT, "%s is missing", path);
    arena_t arena = {0};
    store_file_t found;
    status_t status = file_measure(path, &arena, &found, problem);
    if (status == ST_OK &&
        (found.size != expected->size || !slice_equal(found.checksum, expected->checksum)))
        status = problem_set(problem, ST_CORRUPT, "%s does not match its checksum", path);
    arena_free(&arena);
    return status;
}

static status_t write_all(int file, const char *path, slice_t bytes, problem_t *problem) {
    while (bytes.len) {
        ssize_t written = write(file, bytes.ptr, bytes.len);
        if (written < 0)
            return file_failure(problem, "write", path, errno);
        bytes = slice_skip(bytes, (size_t)written);
    }
    return ST_OK;
}

static status_t write_temporary(const char *path, uint64_t size, chunk_fn *fetch,
                                const void *source, problem_t *problem) {
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return file_failure(problem, "write", path, errno);
    arena_t arena = {0};
    status_t status = ST_OK;
    slice_t chunk = {0};
    for (uint64_t offset = 0; status == ST_OK && offset < size; offset += chunk.len) {
        arena_reset(&arena);
        status = fetch(source, offset, &arena, &chunk, problem);
        if (status != ST_OK || !chunk.len)
            break;
        status = write_all(file, path, chunk, problem);
    }
    arena_free(&arena);
    if (status == ST_OK && fsync(file) != 0)
        status = file_failure(problem, "sync", path, errno);
    /* Drop the cached pages, so that the verification reads from the disk and not from memory. */
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
    return status;
}

status_t file_receive(const char *path, const store_file_t *expected, chunk_fn *fetch,
                      const void *source, problem_t *problem) {
    arena_t arena = {0};
    const char *temp_path = arena_printf(&arena, "%s.new", path).ptr;
    status_t status = write_temporary(temp_path, expected->size, fetch, source, problem);
    if (status == ST_OK)
        status = file_verify(temp_path, expected, problem);
    if (status == ST_OK)
        status = path_move(temp_path, path, problem);
    if (status != ST_OK)
        unlink(temp_path);
    arena_free(&arena);
    return status;
}

status_t file_read_whole(arena_t *arena, const char *path, slice_t *content, problem_t *problem) {
    struct stat info;
    size_t size = stat(path, &info) == 0 && info.st_size < WHOLE_MAX_BYTES ? info.st_size : 0;
    return file_read(arena, path, size, content, problem);
}

slice_t seal_add(arena_t *arena, slice_t record) {
    char *sealed = arena_alloc(arena, record.len + SEAL_BYTES);
    big_endian_write(slice_copy_to(sealed, record), XXH3_64bits(record.ptr, record.len),
                     SEAL_BYTES);
    return slice_at(sealed, record.len + SEAL_BYTES);
}

bool seal_check(slice_t sealed, slice_t *record) {
    *record = slice_head(sealed, sealed.len < SEAL_BYTES ? 0 : sealed.len - SEAL_BYTES);
    return big_endian_read(slice_skip(sealed, record->len)) ==
           XXH3_64bits(record->ptr, record->len);
}
