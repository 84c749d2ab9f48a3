/* What the files of the storage core share about a store. */
#ifndef STORAGE_CORE_STORE_INTERNAL_H
#define STORAGE_CORE_STORE_INTERNAL_H

#include <pthread.h>
#include <rocksdb/c.h>

#include "storage/core/store.h"

struct store {
    char *path;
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
};

/* Turns a RocksDB error, which it frees, into a status. NULL is ST_OK. */
status_t store_status(char *error, const char *action, problem_t *problem);

/* The same for an error of this store, which remembers it if it means damage. */
status_t store_outcome(store_t *self, char *error, const char *action, problem_t *problem);
void store_note_damage(store_t *self, const problem_t *problem);

/* ST_STORAGE while the database is closed. */
status_t store_check_open(const store_t *self, problem_t *problem);

/* ST_STORAGE if it is closed, or the disk has no room. */
status_t store_check_writable(const store_t *self, problem_t *problem);
status_t store_write(store_t *self, rocksdb_writebatch_t *batch, bool syncs, int64_t now_ms,
                     problem_t *problem);

/* Does not wait for it. */
void store_start_flush(store_t *self, family_t family);

/* After a failed write RocksDB may refuse all others until it is reopened. The writer calls this
 * between groups; it is true when it has reopened the database. */
bool store_recover(store_t *self, int64_t now_ms);

/* The options of one family; the first also holds those of the database. */
rocksdb_options_t *store_tune(store_t *self, family_t family);

#endif
