/* What the files of the storage core share about a store. */
#ifndef STORAGE_CORE_STORE_INTERNAL_H
#define STORAGE_CORE_STORE_INTERNAL_H

#include <pthread.h>
#include <rocksdb/c.h>
#include <stdatomic.h>

#include "proto/base/thread.h"
#include "storage/core/store.h"
#include "storage/core/sync_marker.h"

/* The state of the marker files. Only the writer uses it. */
typedef struct {
    marker_t marker; /* as of the last write */
    bool has_unsynced;
    const char *path;
    const char *copy_path; /* may be NULL */
    int file, copy_file;   /* -1 while there is none to update */
} marker_files_t;

typedef struct {
    thread_t *thread;
    int64_t owed_us; /* how long to pause for the bytes already read */
    _Atomic uint64_t bytes, passes;
} scrub_t;

struct store {
    arena_t arena; /* for its paths */
    const char *path;
    /* A replacement first moves the old database here. After an interrupted replacement, the new
     * database may or may not be in place. */
    const char *outgoing_path;
    store_options_t settings;
    rocksdb_t *db; /* NULL after a failed reopen */
    rocksdb_column_family_handle_t *families[FAMILY_COUNT];
    rocksdb_options_t *options[FAMILY_COUNT];
    rocksdb_cache_t *block_cache;
    rocksdb_readoptions_t *reads;
    rocksdb_writeoptions_t *writes;
    pthread_rwlock_t reopening;
    int64_t failed_at_ms; /* of the last write, if it failed */
    pthread_mutex_t damage_lock;
    problem_t damage; /* the first that was met; ST_OK while there is none */
    atomic_uint openings;
    marker_files_t marking;
    scrub_t scrub;
};

/* Turns a RocksDB error, which it frees, into a status. NULL is ST_OK. */
status_t store_status(char *error, const char *action, problem_t *problem);

/* Like store_status, but also records the error in the store if it means damage. */
status_t store_outcome(store_t *self, char *error, const char *action, problem_t *problem);
void store_note_damage(store_t *self, const problem_t *problem);
void store_forget_damage(store_t *self);
/* Adds STORE_REMEDY to a problem that is ST_CORRUPT, and returns its status. */
status_t store_add_remedy(problem_t *problem);

/* ST_CORRUPT if opening the closed database would lose something. */
status_t store_verify_files(store_t *self, problem_t *problem);

/* Reads the position of the last change in the log. */
status_t store_find_position(store_t *self, position_t *position, problem_t *problem);

/* In this order: after an opening for writing, after each write, before a closing and after it. */
status_t store_start_marking(store_t *self, problem_t *problem);
void store_mark_write(store_t *self, position_t end, bool is_synced);
void store_sync_for_marking(store_t *self);
void store_stop_marking(store_t *self);

void store_start_scrub(store_t *self);

/* The room on its disk; UINT64_MAX if that cannot be found. */
uint64_t store_free_bytes(const store_t *self);
/* ST_STORAGE while the database is closed. */
status_t store_check_open(const store_t *self, problem_t *problem);

/* ST_STORAGE if it is closed, or the disk has no room. */
status_t store_check_writable(const store_t *self, problem_t *problem);
status_t store_write(store_t *self, rocksdb_writebatch_t *batch, position_t end, bool syncs,
                     int64_t now_ms, problem_t *problem);

/* Starts a flush without waiting for it. */
void store_start_flush(store_t *self, family_t family);

/* After a failed write, RocksDB may refuse all later writes until it is reopened. The writer calls
 * this between groups. Returns true if it reopened the database. */
bool store_recover(store_t *self, int64_t now_ms);

/* The options of one family; the first also holds those of the database. */
rocksdb_options_t *store_tune(store_t *self, family_t family);

#endif
