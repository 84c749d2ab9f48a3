/* Batches of clicks that analytics has not acknowledged, in files of about a megabyte. One thread
 * appends while another reads the oldest file and removes it once it is delivered. */
#ifndef GATEWAY_CLICKS_SPOOL_H
#define GATEWAY_CLICKS_SPOOL_H

#include "proto/base/arena.h"
#include "proto/base/status.h"
#include "proto/codec/codec.h"

typedef struct spool spool_t;

/* Makes the directory if need be, and takes over the files in it. NULL on failure. */
spool_t *spool_open(const char *directory, uint64_t max_bytes, problem_t *problem);
void spool_close(spool_t **self_p);

/* The batch then survives the death of the process. ST_STORAGE when the spool or the disk is full.
 */
status_t spool_append(spool_t *self, slice_t batch, int64_t now_ms, problem_t *problem);
uint64_t spool_bytes(spool_t *self);

typedef struct {
    int64_t started_ms; /* when its first batch was appended; also its name */
    struct {
        slice_t *items;
        size_t count;
    } batches;
    bool is_damaged; /* `batches` holds those that are intact */
} spool_file_t;

/* Nothing is appended to that file afterwards. ST_NOT_FOUND when the spool is empty. */
status_t spool_read_oldest(spool_t *self, arena_t *arena, spool_file_t *file, problem_t *problem);
/* A damaged file is moved to a folder beside the spool, unless that has too many already. */
status_t spool_remove(spool_t *self, const spool_file_t *file, problem_t *problem);

/* For the reading thread: makes what was appended survive a power cut too. */
status_t spool_sync(spool_t *self, problem_t *problem);

/* Adds the paths of the torn or damaged files in a spool that is not open. */
status_t spool_inspect(const char *directory, arena_t *arena, text_list_t *damaged,
                       problem_t *problem);

#endif
