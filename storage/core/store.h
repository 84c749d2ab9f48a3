/* One actor's RocksDB. Reading is in view.h and writing in journal.h. */
#ifndef STORAGE_CORE_STORE_H
#define STORAGE_CORE_STORE_H

#include "proto/base/buffer.h"
#include "storage/core/identity.h"

typedef enum {
    FAMILY_RECORDS,  /* the source of truth, which changes put and delete */
    FAMILY_DERIVED,  /* indexes, counts and rollups, which follow from the records */
    FAMILY_LOG,      /* recent changes, by index */
    FAMILY_RECEIPTS, /* recent answers, by request id */
    FAMILY_COUNT
} family_t;

/* Combines the stored value of a derived row, if any, and later journal_merge operands, oldest
 * first, into one value of the same form. Runs on any thread, RocksDB's included, and cannot fail.
 */
typedef void store_merge_fn(slice_t key, const slice_t *values, size_t count, buffer_t *merged);

typedef struct {
    int64_t cache_mb;
    size_t write_buffer_bytes;   /* for all memtables together; 0 for the usual size */
    _Atomic int64_t min_free_mb; /* the writer lowers it for a moment to use the reserve */
    store_merge_fn *merge;       /* may be NULL */
    const char *data; /* the process's --data, for a copy of the marker (sync_marker.h); or NULL */
    int64_t scrub_every_s; /* the pause between scrub passes; 0 disables the scrub */
    int64_t scrub_mb;      /* read per second */
} store_options_t;

#define STORE_REMEDY                                                                               \
    "To restore a backup, run `shortwire restore BACKUPS --data NEW --salvage DIR`. Without one, " \
    "run `shortwire repair --data DIR`"

typedef struct store store_t;

/* Opens the database in the identity's directory. For a new identity, creates it and then saves the
 * identity. On a full disk it opens for reading, and takes writes once there is room. NULL on
 * failure. A damaged database is refused with ST_CORRUPT, and left as it is. */
store_t *store_open(identity_t *identity, const store_options_t *options, problem_t *problem);
/* Opens the database under a data directory that nobody writes to, and changes nothing in it. NULL
 * on failure. */
store_t *store_open_to_read(const char *directory, const store_options_t *options,
                            problem_t *problem);
void store_close(store_t **self_p);

/* Replaces this database with the one at `incoming`. The old one is deleted, unless `keep_as` names
 * a new path for it. Only the writer may call this. */
status_t store_replace(store_t *self, const char *incoming, const char *keep_as,
                       problem_t *problem);

/* Whether a read, a write, a compaction or the scrub has met damage since the store was opened or
 * replaced. If so, `problem` is ST_CORRUPT and names the file. Any thread may ask. */
bool store_is_damaged(store_t *self, problem_t *problem);

typedef struct {
    uint64_t bytes, passes;
} scrub_progress_t;

/* The progress since the store was opened. Any thread may ask. */
scrub_progress_t store_scrub_progress(const store_t *self);

/* ST_CORRUPT if the stopped database of that identity lacks changes that the copy of its marker
 * under `data` records. store_open makes this check too, if its options have `data`. */
status_t store_check_age(const identity_t *identity, const char *data, store_merge_fn *merge,
                         problem_t *problem);

/* Threads other than the writer must read between these two calls, which block a reopen. */
void store_enter(store_t *self);
void store_leave(store_t *self);

/* Rises whenever the database is opened again or replaced. */
unsigned store_count_openings(const store_t *self);

#endif
