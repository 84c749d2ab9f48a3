/* Reading and writing the files of a backup. Store files may be large, so they are handled in
 * chunks. */
#ifndef STORAGE_BACKUP_FILES_H
#define STORAGE_BACKUP_FILES_H

#include "proto/base/status.h"
#include "proto/wire/backup_messages.h"

/* Gives the bytes at `offset` of some file, in `arena`; none at its end. */
typedef status_t chunk_fn(const void *source, uint64_t offset, arena_t *arena, slice_t *chunk,
                          problem_t *problem);

/* A chunk_fn whose `source` is a path. */
chunk_fn file_chunk_at;

/* Sets the size and the checksum. */
status_t file_measure(const char *path, arena_t *arena, store_file_t *file, problem_t *problem);
/* ST_CORRUPT unless the file is there with that size and checksum. */
status_t file_verify(const char *path, const store_file_t *expected, problem_t *problem);

/* Writes and syncs a file, reads it back to verify it, and only then gives it its name. */
status_t file_receive(const char *path, const store_file_t *expected, chunk_fn *fetch,
                      const void *source, problem_t *problem);

/* Reads a manifest or a log file, of at most 256 MiB. Gives ST_NOT_FOUND if it does not exist. */
status_t file_read_whole(arena_t *arena, const char *path, slice_t *content, problem_t *problem);

/* A sealed record is its bytes and then their checksum. */
slice_t seal_add(arena_t *arena, slice_t record);
bool seal_check(slice_t sealed, slice_t *record);

#endif
