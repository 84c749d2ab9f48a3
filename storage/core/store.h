/* One actor's RocksDB. Reading is in view.h and writing in journal.h. */
#ifndef STORAGE_CORE_STORE_H
#define STORAGE_CORE_STORE_H

#include "proto/base/buffer.h"
#include "storage/core/identity.h"

typedef enum {
    FAMILY_RECORDS,  /* the truth: what changes put and delete */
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
    int64_t min_free_mb;
    store_merge_fn *merge; /* may be NULL */
} store_options_t;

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

/* For the writer: puts the database at `incoming` in this one's place, which is deleted unless
 * `keep_as` names a new path for it. */
status_t store_replace(store_t *self, const char *incoming, const char *keep_as,
                       problem_t *problem);

/* Whether a read, a write or a compaction has met damage since the store was opened or replaced.
 * If so, `problem` is ST_CORRUPT and names the file. Any thread may ask. */
bool store_is_damaged(store_t *self, problem_t *problem);

/* Threads other than the writer read between these two, which hold off a reopen. */
void store_enter(store_t *self);
void store_leave(store_t *self);

#endif
