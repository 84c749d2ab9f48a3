#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "storage/core/store_internal.h"

enum { REOPEN_AFTER_MS = 1000, OPENING_SPARE_BYTES = 1024 * 1024 };

#define DISK_IS_FULL "the disk is full. Writes resume once there is room"

static const char *const family_names[FAMILY_COUNT] = {"default", "derived", "log", "receipts"};

static bool is_lack_of_room(const char *error) {
    return strstr(error, "No space left on device") || strstr(error, "Disk quota exceeded");
}

status_t store_status(char *error, const char *action, problem_t *problem) {
    if (!error)
        return ST_OK;
    bool is_damage = slice_starts_with(slice_of(error), SLICE("Corruption")) ||
                     strstr(error, "No such file or directory");
    const char *cause = is_lack_of_room(error) ? DISK_IS_FULL : error;
    status_t status =
        problem_set(problem, is_damage ? ST_CORRUPT : ST_STORAGE, "cannot %s: %s", action, cause);
    rocksdb_free(error);
    return status;
}

void store_note_damage(store_t *self, const problem_t *problem) {
    pthread_mutex_lock(&self->damage_lock);
    if (self->damage.status == ST_OK)
        self->damage = *problem;
    pthread_mutex_unlock(&self->damage_lock);
}

static void forget_damage(store_t *self) {
    pthread_mutex_lock(&self->damage_lock);
    self->damage.status = ST_OK;
    pthread_mutex_unlock(&self->damage_lock);
}

bool store_is_damaged(store_t *self, problem_t *problem) {
    pthread_mutex_lock(&self->damage_lock);
    bool is_damaged = self->damage.status != ST_OK;
    if (is_damaged)
        *problem = self->damage;
    pthread_mutex_unlock(&self->damage_lock);
    return is_damaged;
}

status_t store_outcome(store_t *self, char *error, const char *action, problem_t *problem) {
    status_t status = store_status(error, action, problem);
    if (status == ST_CORRUPT)
        store_note_damage(self, problem);
    return status;
}

status_t store_check_open(const store_t *self, problem_t *problem) {
    return self->db ? ST_OK
                    : problem_set(problem, ST_STORAGE, "the database is closed after a disk error");
}

static status_t open_database(store_t *self, bool create, problem_t *problem) {
    rocksdb_options_set_create_if_missing(self->options[0], create);
    rocksdb_options_set_create_missing_column_families(self->options[0], create);
    char *error = NULL;
    self->db = rocksdb_open_column_families(
        self->options[0], self->path, FAMILY_COUNT, family_names,
        (const rocksdb_options_t *const *)self->options, self->families, &error);
    return store_status(error, "open the database", problem);
}

static status_t open_read_only(store_t *self, problem_t *problem) {
    char *error = NULL;
    self->db = rocksdb_open_for_read_only_column_families(
        self->options[0], self->path, FAMILY_COUNT, family_names,
        (const rocksdb_options_t *const *)self->options, self->families, 0, &error);
    return store_status(error, "open the database", problem);
}

static uint64_t free_bytes(const store_t *self) {
    struct statvfs disk;
    if (statvfs(self->path, &disk) != 0)
        return UINT64_MAX; /* the write itself will say what is wrong */
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* Opening turns the write-ahead logs into tables. */
static bool has_room_to_open(const store_t *self) {
    arena_t arena = {0};
    entry_list_t files;
    problem_t unused;
    uint64_t needed = OPENING_SPARE_BYTES;
    directory_list(&arena, self->path, &files, &unused);
    for (size_t i = 0; i < files.count; i++)
        if (slice_ends_with(slice_of(files.items[i].name), SLICE(".log")))
            needed += files.items[i].size;
    arena_free(&arena);
    return free_bytes(self) >= needed;
}

static void close_database(store_t *self) {
    if (!self->db)
        return;
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        rocksdb_column_family_handle_destroy(self->families[family]);
    rocksdb_close(self->db);
    self->db = NULL;
}

/* A replacement that was cut short leaves the old database under this name, or else both. */
static const char *outgoing_path(const store_t *self, arena_t *arena) {
    return arena_printf(arena, "%s.outgoing", self->path).ptr;
}

static status_t settle_replacement(const store_t *self, problem_t *problem) {
    arena_t arena = {0};
    const char *outgoing = outgoing_path(self, &arena);
    status_t status = !path_exists(outgoing)    ? ST_OK
                      : path_exists(self->path) ? path_remove(outgoing, problem)
                                                : path_move(outgoing, self->path, problem);
    arena_free(&arena);
    return status;
}

static status_t open_as(store_t *self, identity_t *identity, problem_t *problem) {
    TRY(settle_replacement(self, problem));
    if (!identity->is_new && !path_exists(self->path))
        return problem_set(problem, ST_CORRUPT, "%s is missing; restore it from a backup",
                           self->path);
    if (!identity->is_new && !has_room_to_open(self)) {
        log_error("storage", "the disk is full, so %s takes no writes until there is room",
                  self->path);
        self->failed_at_ms = 1; /* long ago */
        return open_read_only(self, problem);
    }
    /* Opening for writing rewrites files, so damage must be found before that. */
    if (!identity->is_new) {
        TRY(open_read_only(self, problem));
        close_database(self);
    }
    TRY(open_database(self, identity->is_new, problem));
    if (!identity->is_new)
        return ST_OK;
    /* An empty database is what a crash during the first start leaves; any other has an owner. */
    if (rocksdb_get_latest_sequence_number(self->db) != 0)
        return problem_set(
            problem, ST_CORRUPT,
            "%s holds data but its identity file is missing; restore that from a backup",
            identity->directory);
    return identity_save(identity, problem);
}

static store_t *store_new(const char *directory, const store_options_t *options) {
    store_t *self = memory_new(sizeof *self);
    size_t path_size = strlen(directory) + sizeof "/db";
    self->path = memory_new(path_size);
    snprintf(self->path, path_size, "%s/db", directory);
    self->settings = *options;
    self->block_cache = rocksdb_cache_create_lru((size_t)options->cache_mb << 20);
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        self->options[family] = store_tune(self, family);
    self->reads = rocksdb_readoptions_create();
    self->writes = rocksdb_writeoptions_create();
    pthread_rwlock_init(&self->reopening, NULL);
    pthread_mutex_init(&self->damage_lock, NULL);
    return self;
}

store_t *store_open_to_read(const char *directory, const store_options_t *options,
                            problem_t *problem) {
    store_t *self = store_new(directory, options);
    if (open_read_only(self, problem) != ST_OK)
        store_close(&self);
    return self;
}

store_t *store_open(identity_t *identity, const store_options_t *options, problem_t *problem) {
    store_t *self = store_new(identity->directory, options);
    if (open_as(self, identity, problem) != ST_OK)
        store_close(&self);
    return self;
}

void store_close(store_t **self_p) {
    store_t *self = *self_p;
    if (!self)
        return;
    close_database(self);
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        rocksdb_options_destroy(self->options[family]);
    rocksdb_cache_destroy(self->block_cache);
    rocksdb_readoptions_destroy(self->reads);
    rocksdb_writeoptions_destroy(self->writes);
    pthread_rwlock_destroy(&self->reopening);
    pthread_mutex_destroy(&self->damage_lock);
    free(self->path);
    free(self);
    *self_p = NULL;
}

void store_enter(store_t *self) {
    pthread_rwlock_rdlock(&self->reopening);
}

void store_leave(store_t *self) {
    pthread_rwlock_unlock(&self->reopening);
}

static status_t check_room(const store_t *self, problem_t *problem) {
    uint64_t free_mb = free_bytes(self) >> 20;
    if (free_mb >= (uint64_t)self->settings.min_free_mb)
        return ST_OK;
    return problem_set(problem, ST_STORAGE,
                       "the disk is full: %" PRIu64 " MiB are free and --min-free-mb is %" PRId64
                       ". Writes resume once there is room",
                       free_mb, self->settings.min_free_mb);
}

status_t store_check_writable(const store_t *self, problem_t *problem) {
    TRY(store_check_open(self, problem));
    TRY(check_room(self, problem));
    if (self->failed_at_ms && !has_room_to_open(self))
        return problem_set(problem, ST_STORAGE, "cannot write to the database: " DISK_IS_FULL);
    return ST_OK;
}

status_t store_write(store_t *self, rocksdb_writebatch_t *batch, bool syncs, int64_t now_ms,
                     problem_t *problem) {
    TRY(store_check_writable(self, problem));
    char *error = NULL;
    rocksdb_writeoptions_set_sync(self->writes, syncs);
    rocksdb_write(self->db, self->writes, batch, &error);
    if (!error || !self->failed_at_ms)
        self->failed_at_ms = error ? now_ms : 0;
    return store_outcome(self, error, "write to the database", problem);
}

void store_start_flush(store_t *self, family_t family) {
    problem_t unused;
    if (!self->db || check_room(self, &unused) != ST_OK)
        return;
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    rocksdb_flushoptions_set_wait(options, 0);
    char *error = NULL;
    rocksdb_flush_cf(self->db, options, self->families[family], &error);
    rocksdb_free(error); /* the next write will meet it too */
    rocksdb_flushoptions_destroy(options);
}

bool store_recover(store_t *self, int64_t now_ms) {
    problem_t problem;
    /* Reads wait while it is reopened, so that is not tried in vain. */
    if (!self->failed_at_ms || now_ms < self->failed_at_ms + REOPEN_AFTER_MS ||
        check_room(self, &problem) != ST_OK || !has_room_to_open(self))
        return false;
    pthread_rwlock_wrlock(&self->reopening);
    close_database(self);
    status_t status = open_database(self, false, &problem);
    if (status != ST_OK) {
        log_rarely(LEVEL_ERROR, "storage", "%s", problem.detail);
        /* Reads need no room on the disk, and redirects depend on them. */
        open_read_only(self, &problem);
    }
    pthread_rwlock_unlock(&self->reopening);
    self->failed_at_ms = status == ST_OK ? 0 : now_ms;
    if (status == ST_OK)
        log_info("storage", "reopened %s after a failed write", self->path);
    return status == ST_OK;
}

static status_t swap_directories(const store_t *self, arena_t *arena, const char *incoming,
                                 const char *keep_as, problem_t *problem) {
    const char *outgoing = outgoing_path(self, arena);
    TRY(path_move(self->path, outgoing, problem));
    TRY(path_move(incoming, self->path, problem));
    return keep_as ? path_move(outgoing, keep_as, problem) : ST_OK;
}

status_t store_replace(store_t *self, const char *incoming, const char *keep_as,
                       problem_t *problem) {
    arena_t arena = {0};
    problem_t later;
    pthread_rwlock_wrlock(&self->reopening);
    close_database(self);
    status_t status = swap_directories(self, &arena, incoming, keep_as, problem);
    problem_t *next = status == ST_OK ? problem : &later;
    bool is_open =
        settle_replacement(self, next) == ST_OK && open_database(self, false, next) == ST_OK;
    if (status == ST_OK && is_open)
        forget_damage(self);
    pthread_rwlock_unlock(&self->reopening);
    self->failed_at_ms = !is_open; /* long ago */
    arena_free(&arena);
    return status == ST_OK && is_open ? ST_OK : problem->status;
}
