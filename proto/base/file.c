#include "proto/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(arena_t *arena, const char *directory, const char *name) {
    return arena_printf(arena, "%s/%s", directory, name).ptr;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool directory_has(const char *directory, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX && path_exists(path);
}

status_t file_failure(problem_t *problem, const char *action, const char *path, int error) {
    return problem_set(problem, ST_STORAGE, "cannot %s %s: %s", action, path, strerror(error));
}

status_t path_sync_parent(const char *path, problem_t *problem) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int parent = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = parent < 0 || fsync(parent) != 0 ? errno : 0;
    if (parent >= 0)
        close(parent);
    return error ? file_failure(problem, "sync the directory of", path, error) : ST_OK;
}

status_t path_move(const char *from, const char *to, problem_t *problem) {
    return rename(from, to) == 0 ? path_sync_parent(to, problem)
                                 : file_failure(problem, "write", to, errno);
}

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

status_t path_remove(const char *path, problem_t *problem) {
    enum { OPEN_DIRECTORIES = 8 };
    if (nftw(path, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT)
        return ST_OK;
    return file_failure(problem, "remove", path, errno);
}

status_t directory_list(arena_t *arena, const char *path, entry_list_t *entries,
                        problem_t *problem) {
    *entries = (entry_list_t){0};
    struct dirent **found;
    int count = scandir(path, &found, NULL, versionsort);
    if (count < 0)
        return file_failure(problem, "read the directory", path, errno);
    for (int i = 0; i < count; i++) {
        slice_t name = slice_of(found[i]->d_name);
        struct stat info;
        if (!slice_is(name, ".") && !slice_is(name, ".."))
            LIST_ADD(arena, *entries) = (entry_t){
                arena_string(arena, name),
                stat(path_join(arena, path, name.ptr), &info) == 0 ? (uint64_t)info.st_size : 0};
        free(found[i]);
    }
    free(found);
    return ST_OK;
}

status_t directory_check_empty(const char *path, problem_t *problem) {
    arena_t arena = {0};
    entry_list_t entries;
    status_t status = directory_list(&arena, path, &entries, problem);
    for (size_t i = 0; status == ST_OK && i < entries.count; i++)
        if (strcmp(entries.items[i].name, "lost+found") != 0)
            status = problem_set(problem, ST_STORAGE,
                                 "%s is not empty (it holds %s); name a new or empty directory",
                                 path, entries.items[i].name);
    arena_free(&arena);
    return status;
}

status_t directory_make_temporary(arena_t *arena, const char **path, problem_t *problem) {
    /* Not /tmp, which is often memory. */
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/var/tmp";
    *path = mkdtemp((char *)path_join(arena, parent, "shortwire-XXXXXX"));
    return *path ? ST_OK
                 : problem_set(problem, ST_STORAGE,
                               "cannot make a directory in %s: %s. Set TMPDIR to another place",
                               parent, strerror(errno));
}

status_t directory_make(const char *path, problem_t *problem) {
    char partial[PATH_MAX];
    size_t len = strlen(path);
    if (len == 0 || len >= sizeof partial)
        return file_failure(problem, "make the directory", path, len ? ENAMETOOLONG : ENOENT);
    for (size_t end = 1; end <= len; end++) {
        if (end < len && path[end] != '/')
            continue;
        *slice_copy_to(partial, slice_at(path, end)) = '\0';
        if (mkdir(partial, 0700) == 0)
            TRY(path_sync_parent(partial, problem));
        else if (errno != EEXIST)
            return file_failure(problem, "make the directory", partial, errno);
    }
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode))
        return file_failure(problem, "use", path, ENOTDIR);
    return ST_OK;
}

status_t file_read(arena_t *arena, const char *path, size_t max_bytes, slice_t *content,
                   problem_t *problem) {
    FILE *file = fopen(path, "rbe");
    if (!file && errno == ENOENT)
        return problem_set(problem, ST_NOT_FOUND, "there is no file %s", path);
    if (!file)
        return file_failure(problem, "read", path, errno);
    char *bytes = arena_alloc(arena, max_bytes + 2);
    size_t len = fread(bytes, 1, max_bytes + 1, file);
    int error = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (error)
        return file_failure(problem, "read", path, error);
    if (len > max_bytes)
        return problem_set(problem, ST_STORAGE, "%s is longer than %zu bytes", path, max_bytes);
    *content = (slice_t){bytes, len};
    return ST_OK;
}

/* Closes the file. Returns 0 or an errno value. */
static int write_and_close(int file, slice_t content) {
    errno = ENOSPC; /* what a short write means */
    bool written =
        write(file, content.ptr, content.len) == (ssize_t)content.len && fsync(file) == 0;
    int error = written ? 0 : errno;
    close(file);
    return error;
}

status_t file_create_once(const char *path, slice_t content, problem_t *problem) {
    char temp_path[PATH_MAX];
    if (snprintf(temp_path, sizeof temp_path, "%s.XXXXXX", path) >= (int)sizeof temp_path)
        return file_failure(problem, "write", path, ENAMETOOLONG);
    int file = mkostemp(temp_path, O_CLOEXEC);
    if (file < 0)
        return file_failure(problem, "write", path, errno);
    int error = write_and_close(file, content);
    /* NFS has only the first of these two, and file systems without hard links only the second. */
    if (!error && link(temp_path, path) != 0 && errno != EEXIST &&
        renameat2(AT_FDCWD, temp_path, AT_FDCWD, path, RENAME_NOREPLACE) != 0 && errno != EEXIST)
        error = errno;
    unlink(temp_path);
    return error ? file_failure(problem, "write", path, error) : path_sync_parent(path, problem);
}

status_t file_replace(const char *path, slice_t content, problem_t *problem) {
    char temp_path[PATH_MAX];
    if (snprintf(temp_path, sizeof temp_path, "%s.new", path) >= (int)sizeof temp_path)
        return file_failure(problem, "write", path, ENAMETOOLONG);
    unlink(temp_path);
    int file = open(temp_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return file_failure(problem, "write", path, errno);
    int error = write_and_close(file, content);
    if (!error && rename(temp_path, path) != 0)
        error = errno;
    if (!error)
        return path_sync_parent(path, problem);
    unlink(temp_path);
    return file_failure(problem, "write", path, error);
}
