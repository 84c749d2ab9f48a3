/* Small files and directories. Failures are ST_STORAGE and name the path and the cause. */
#ifndef PROTO_BASE_FILE_H
#define PROTO_BASE_FILE_H

#include "proto/base/arena.h"
#include "proto/base/status.h"

const char *path_join(arena_t *arena, const char *directory, const char *name);
bool path_exists(const char *path);

/* With its parents, for the owner only, and synced. Fine if it is there already. */
status_t directory_make(const char *path, problem_t *problem);

/* ST_NOT_FOUND when there is no such file; refuses one longer than `max_bytes`. */
status_t file_read(arena_t *arena, const char *path, size_t max_bytes, slice_t *content,
                   problem_t *problem);

/* Replaces the file all at once, synced, with mode 0600. */
status_t file_replace(const char *path, slice_t content, problem_t *problem);

#endif
