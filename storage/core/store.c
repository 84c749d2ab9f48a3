#include <inttypes.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "storage/core/damage_scan.h"
#include "storage/core/store_internal.h"

enum { REOPEN_AFTER_MS = 1000, OPENING_SPARE_BYTES = 1024 * 1024 };

#define DISK_IS_FULL "the disk is full. Writes resume once there is room"

static const char *const family_names[FAMILY_COUNT] = {"default", "derived", "log", "receipts"};

static bool is_lack_of_room(const char *error) {
    return strstr(error, "No space left on device") || strstr(error, "Disk quota exceeded");
}

static bool is_damage(const char *error) {
    bool is_reading = strstr(error, "While pread") || strstr(error, "for random read");
    return slice_starts_with(slice_of(error), SLICE("Corruption")) ||
           (is_reading &&
            (strstr(error, "Input/output error") || strstr(error, "No such file or directory")));
}

status_t store_status(char *error, const char *action, problem_t *problem) {
    if (!error)
        return ST_OK;
    const char *cause = is_lack_of_room(error) ? DISK_IS_FULL : error;
    status_t status = problem_set(problem, is_damage(error) ? ST_CORRUPT : ST_STORAGE,
                                  "cannot %s: %s", action, cause);
    rocksdb_free(error);
    return status;
}

status_t store_check_open(const store_t *self, problem_t *problem) {
    return self->db ? ST_OK
                    : problem_set(problem, ST_STORAGE, "the database is closed after a disk error");
}

static void close_database(store_t *self) {
    if (!self->db)
        return;
    store_sync_for_marking(self);
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        rocksdb_column_family_handle_destroy(self->families[family]);
    rocksdb_close(self->db);
    self->db = NULL;
    store_stop_marking(self);
}

/* This rewrites and deletes files, so store_verify_files comes first unless `create` is set. */
static status_t open_database(store_t *self, bool create, problem_t *problem) {
    rocksdb_options_set_create_if_missing(self->options[0], create);
    rocksdb_options_set_create_missing_column_families(self->options[0], create);
    char *error = NULL;
    self->openings++;
    self->db = rocksdb_open_column_families(
        self->options[0], self->path, FAMILY_COUNT, family_names,
        (const rocksdb_options_t *const *)self->options, self->families, &error);
    TRY(store_outcome(self, error, "open the database", problem));
    status_t status = store_start_marking(self, problem);
    if (status != ST_OK)
        close_database(self);
    return status;
}

static status_t verify_and_open(store_t *self, problem_t *problem) {
    status_t status = store_verify_files(self, problem);
    if (status == ST_CORRUPT)
        store_note_damage(self, problem);
    return status == ST_OK ? open_database(self, false, problem) : status;
}

static status_t open_read_only(store_t *self, problem_t *problem) {
    char *error = NULL;
    self->db = rocksdb_open_for_read_only_column_families(
        self->options[0], self->path, FAMILY_COUNT, family_names,
        (const rocksdb_options_t *const *)self->options, self->families, 0, &error);
    return store_status(error, "open the database", problem);
}

uint64_t store_free_bytes(const store_t *self) {
    struct statvfs disk;
    if (statvfs(self->path, &disk) != 0)
        return UINT64_MAX; /* the write itself will say what is wrong */
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

static uint64_t bytes_in_files(const store_t *self, const char *suffix) {
    arena_t arena = {0};
    entry_list_t files;
    uint64_t bytes = 0;
    directory_list(&arena, self->path, &files, &(problem_t){0});
    for (size_t i = 0; i < files.count; i++)
        if (slice_ends_with(slice_of(files.items[i].name), slice_of(suffix)))
            bytes += files.items[i].size;
    arena_free(&arena);
    return bytes;
}

/* Opening needs room, because it turns the write-ahead logs into tables. */
static bool has_room_to_open(const store_t *self) {
    return store_free_bytes(self) >= bytes_in_files(self, ".log") + OPENING_SPARE_BYTES;
}

static status_t settle_replacement(const store_t *self, problem_t *problem) {
    if (!path_exists(self->outgoing_path))
        return ST_OK;
    return path_exists(self->path) ? path_remove(self->outgoing_path, problem)
                                   : path_move(self->outgoing_path, self->path, problem);
}

/* A crash during the first start leaves an empty database, which may be reused. One with data must
 * not be given a new identity. */
static status_t create_for(store_t *self, identity_t *identity, problem_t *problem) {
    if (bytes_in_files(self, ".log") || bytes_in_files(self, ".sst"))
        return problem_set(problem, ST_CORRUPT,
                           "%s holds data but its identity file is missing. " IDENTITY_REMEDY,
                           identity->directory);
    TRY(open_database(self, true, problem));
    return identity_save(identity, problem);
}

static status_t open_as(store_t *self, identity_t *identity, problem_t *problem) {
    self->marking.marker = (marker_t){
        .role = identity->role, .member = identity->member, .deployment = identity->deployment};
    TRY(settle_replacement(self, problem));
    if (identity->is_new)
        return create_for(self, identity, problem);
    TRY(store_verify_files(self, problem));
    if (self->settings.data &&
        store_check_age(identity, self->settings.data, self->settings.merge, problem) != ST_OK)
        return store_add_remedy(problem);
    if (has_room_to_open(self)) {
        TRY(open_database(self, false, problem));
        return identity->lacks_checksum ? identity_save(identity, problem) : ST_OK;
    }
    log_error("storage", "the disk is full, so %s takes no writes until there is room", self->path);
    self->failed_at_ms = 1; /* a time long past, so a reopen is due */
    return open_read_only(self, problem);
}

static store_t *store_new(const char *directory, const store_options_t *options) {
    store_t *self = memory_new(sizeof *self);
    self->path = path_join(&self->arena, directory, "db");
    self->outgoing_path = path_join(&self->arena, directory, "db.outgoing");
    self->marking.path = path_join(&self->arena, self->path, MARKER_FILE);
    if (options->data)
        self->marking.copy_path = marker_copy_path(&self->arena, options->data, directory);
    self->settings = *options;
    self->marking.file = self->marking.copy_file = -1;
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
    arena_t arena = {0};
    if (damage_scan_database(&(damage_scan_t){.path = self->path, .arena = &arena}, false,
                             problem) != ST_OK ||
        open_read_only(self, problem) != ST_OK)
        store_close(&self);
    arena_free(&arena);
    return self;
}

store_t *store_open(identity_t *identity, const store_options_t *options, problem_t *problem) {
    store_t *self = store_new(identity->directory, options);
    if (open_as(self, identity, problem) == ST_OK)
        store_start_scrub(self);
    else
        store_close(&self);
    return self;
}

void store_close(store_t **self_p) {
    store_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->scrub.thread);
    close_database(self);
    for (family_t family = 0; family < FAMILY_COUNT; family++)
        rocksdb_options_destroy(self->options[family]);
    rocksdb_cache_destroy(self->block_cache);
    rocksdb_readoptions_destroy(self->reads);
    rocksdb_writeoptions_destroy(self->writes);
    pthread_rwlock_destroy(&self->reopening);
    pthread_mutex_destroy(&self->damage_lock);
    arena_free(&self->arena);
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
    uint64_t free_mb = store_free_bytes(self) >> 20;
    int64_t min_free_mb = self->settings.min_free_mb;
    if (free_mb >= (uint64_t)min_free_mb)
        return ST_OK;
    return problem_set(problem, ST_STORAGE,
                       "the disk is full: %" PRIu64 " MiB are free and --min-free-mb is %" PRId64
                       ". Writes resume once there is room",
                       free_mb, min_free_mb);
}

status_t store_check_writable(const store_t *self, problem_t *problem) {
    TRY(store_check_open(self, problem));
    TRY(check_room(self, problem));
    if (self->failed_at_ms && !has_room_to_open(self))
        return problem_set(problem, ST_STORAGE, "cannot write to the database: " DISK_IS_FULL);
    return ST_OK;
}

status_t store_write(store_t *self, rocksdb_writebatch_t *batch, position_t end, bool syncs,
                     int64_t now_ms, problem_t *problem) {
    TRY(store_check_writable(self, problem));
    char *error = NULL;
    rocksdb_writeoptions_set_sync(self->writes, syncs);
    rocksdb_write(self->db, self->writes, batch, &error);
    if (!error || !self->failed_at_ms)
        self->failed_at_ms = error ? now_ms : 0;
    if (!error)
        store_mark_write(self, end, syncs);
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
    rocksdb_free(error); /* the next write reports the same error */
    rocksdb_flushoptions_destroy(options);
}

bool store_recover(store_t *self, int64_t now_ms) {
    problem_t problem;
    /* Reads block during a reopen, so it is tried only when it can succeed. */
    if (!self->failed_at_ms || now_ms < self->failed_at_ms + REOPEN_AFTER_MS ||
        store_is_damaged(self, &problem) || check_room(self, &problem) != ST_OK ||
        !has_room_to_open(self))
        return false;
    pthread_rwlock_wrlock(&self->reopening);
    close_database(self);
    status_t status = verify_and_open(self, &problem);
    if (status != ST_OK) {
        log_rarely(LEVEL_ERROR, "storage", "%s", problem.detail);
        /* Reopen read-only, because reads need no room on the disk and redirects depend on them.
         * This is not done after damage, which would make links seem absent. */
        if (status != ST_CORRUPT)
            open_read_only(self, &problem);
    }
    pthread_rwlock_unlock(&self->reopening);
    self->failed_at_ms = status == ST_OK ? 0 : now_ms;
    if (status == ST_OK)
        log_info("storage", "reopened %s after a failed write", self->path);
    return status == ST_OK;
}

static status_t swap_directories(const store_t *self, const char *incoming, const char *keep_as,
                                 problem_t *problem) {
    TRY(path_move(self->path, self->outgoing_path, problem));
    TRY(path_move(incoming, self->path, problem));
    return keep_as ? path_move(self->outgoing_path, keep_as, problem) : ST_OK;
}

status_t store_replace(store_t *self, const char *incoming, const char *keep_as,
                       problem_t *problem) {
    problem_t later;
    pthread_rwlock_wrlock(&self->reopening);
    close_database(self);
    status_t status = swap_directories(self, incoming, keep_as, problem);
    problem_t *next = status == ST_OK ? problem : &later;
    bool is_open = settle_replacement(self, next) == ST_OK && verify_and_open(self, next) == ST_OK;
    if (status == ST_OK && is_open)
        store_forget_damage(self);
    pthread_rwlock_unlock(&self->reopening);
    self->failed_at_ms = !is_open; /* 1 is a time long past, so a reopen is due */
    return status == ST_OK && is_open ? ST_OK : problem->status;
}

unsigned store_count_openings(const store_t *self) {
    return self->openings;
}
