#include "proto/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(arena_t *arena, const char *directory, const char *name) {
    return arena_printf(arena, "%s/%s", directory, name).ptr;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static status_t cannot(problem_t *problem, const char *action, const char *path, int error) {
    return problem_set(problem, ST_STORAGE, "cannot %s %s: %s", action, path, strerror(error));
}

/* A new name survives a power cut only once its directory is synced. */
static status_t sync_parent(const char *path, problem_t *problem) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int parent = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = parent < 0 || fsync(parent) != 0 ? errno : 0;
    if (parent >= 0)
        close(parent);
    return error ? cannot(problem, "sync the directory of", path, error) : ST_OK;
}

status_t directory_make(const char *path, problem_t *problem) {
    char partial[PATH_MAX];
    size_t len = strlen(path);
    if (len == 0 || len >= sizeof partial)
        return cannot(problem, "make the directory", path, len ? ENAMETOOLONG : ENOENT);
    for (size_t end = 1; end <= len; end++) {
        if (end < len && path[end] != '/')
            continue;
        *slice_copy_to(partial, slice_at(path, end)) = '\0';
        if (mkdir(partial, 0700) == 0)
            TRY(sync_parent(partial, problem));
        else if (errno != EEXIST)
            return cannot(problem, "make the directory", partial, errno);
    }
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode))
        return cannot(problem, "use", path, ENOTDIR);
    return ST_OK;
}

status_t file_read(arena_t *arena, const char *path, size_t max_bytes, slice_t *content,
                   problem_t *problem) {
    FILE *file = fopen(path, "rbe");
    if (!file && errno == ENOENT)
        return problem_set(problem, ST_NOT_FOUND, "there is no file %s", path);
    if (!file)
        return cannot(problem, "read", path, errno);
    char *bytes = arena_alloc(arena, max_bytes + 2);
    size_t len = fread(bytes, 1, max_bytes + 1, file);
    int error = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (error)
        return cannot(problem, "read", path, error);
    if (len > max_bytes)
        return problem_set(problem, ST_STORAGE, "%s is longer than %zu bytes", path, max_bytes);
    *content = (slice_t){bytes, len};
    return ST_OK;
}

status_t file_replace(const char *path, slice_t content, problem_t *problem) {
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.new", path) >= (int)sizeof draft)
        return cannot(problem, "write", path, ENAMETOOLONG);
    unlink(draft);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return cannot(problem, "write", path, errno);
    errno = ENOSPC; /* what a short write means */
    bool written = write(file, content.ptr, content.len) == (ssize_t)content.len &&
                   fsync(file) == 0 && rename(draft, path) == 0;
    int error = errno;
    close(file);
    if (written)
        return sync_parent(path, problem);
    unlink(draft);
    return cannot(problem, "write", path, error);
}
