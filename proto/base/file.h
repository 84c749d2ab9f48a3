/* Small files and directories. Failures are ST_STORAGE and name the path and the cause. */
#ifndef PROTO_BASE_FILE_H
#define PROTO_BASE_FILE_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

const char *path_join(arena_t *arena, const char *directory, const char *name);
bool path_exists(const char *path);
bool directory_has(const char *directory, const char *name);

/* "cannot ACTION PATH: cause", for an errno value. */
status_t file_failure(problem_t *problem, const char *action, const char *path, int error);

/* A new or removed name survives a power cut only after this. */
status_t path_sync_parent(const char *path, problem_t *problem);
/* Renames, and syncs the new name. */
status_t path_move(const char *from, const char *to, problem_t *problem);
/* Removes a file, or a directory with all in it; follows no link. Fine if it is not there. */
status_t path_remove(const char *path, problem_t *problem);

typedef struct {
    const char *name;
    uint64_t size;
} entry_t;

typedef struct {
    entry_t *items;
    size_t count;
} entry_list_t;

/* What is in a directory, with the numbers in names in order. */
status_t directory_list(arena_t *arena, const char *path, entry_list_t *entries,
                        problem_t *problem);

/* Refuses one that holds anything but a file system's lost+found. */
status_t directory_check_empty(const char *path, problem_t *problem);

/* A new directory under $TMPDIR, else /var/tmp, for the caller to remove. */
status_t directory_make_temporary(arena_t *arena, const char **path, problem_t *problem);

/* With its parents, for the owner only, and synced. Fine if it is there already. */
status_t directory_make(const char *path, problem_t *problem);

/* ST_NOT_FOUND when there is no such file; refuses one longer than `max_bytes`. */
status_t file_read(arena_t *arena, const char *path, size_t max_bytes, slice_t *content,
                   problem_t *problem);

/* Replaces the file all at once, synced, with mode 0600. */
status_t file_replace(const char *path, slice_t content, problem_t *problem);
/* The same unless the file exists. Of several processes that try at once, one writes it and all
 * succeed, so read the file afterwards. */
status_t file_create_once(const char *path, slice_t content, problem_t *problem);

#endif
