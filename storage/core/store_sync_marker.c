/* Keeping the marker of an open store up to date. */
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "storage/core/damage_scan.h"
#include "storage/core/journal.h"
#include "storage/core/store_internal.h"

status_t store_find_position(store_t *self, position_t *position, problem_t *problem) {
    arena_t arena = {0};
    view_t view = {.store = self, .arena = &arena, .problem = problem};
    cursor_t *cursor = cursor_open(&view, FAMILY_LOG, JOURNAL_CHANGES, SCAN_BACKWARD);
    change_t last = {0};
    slice_t key, value;
    bool is_readable = cursor_next(cursor, &key, &value) && DECODE(&arena, change, value, &last);
    *position = is_readable ? last.position : (position_t){0};
    status_t status = cursor_close(&cursor);
    arena_free(&arena);
    return status;
}

static void update(const marker_files_t *self) {
    marker_update(self->file, &self->marker);
    marker_update(self->copy_file, &self->marker);
}

/* RocksDB may be appending to the manifest right now, so sync the bytes that were measured. */
static void measure_manifest(store_t *self) {
    arena_t arena = {0};
    damage_scan_t scan = {.path = self->path, .arena = &arena};
    damage_scan_manifest(&scan);
    int file = open(damage_scan_manifest_path(&scan, scan.manifest), O_RDONLY | O_CLOEXEC);
    if (scan.knows_files && file >= 0 && fdatasync(file) == 0) {
        self->marking.marker.manifest = scan.manifest;
        self->marking.marker.manifest_bytes = scan.files.scan.intact_bytes;
    }
    if (file >= 0)
        close(file);
    arena_free(&arena);
}

static int create(const char *path, const marker_t *marker) {
    arena_t arena = {0};
    problem_t problem;
    const char *parent = dirname((char *)arena_string(&arena, slice_of(path)));
    int file =
        directory_make(parent, &problem) == ST_OK ? marker_create(path, marker, &problem) : -1;
    if (file < 0)
        log_warning("storage", "a loss of the newest writes could go unnoticed: %s",
                    problem.detail);
    arena_free(&arena);
    return file;
}

status_t store_start_marking(store_t *self, problem_t *problem) {
    marker_files_t *marking = &self->marking;
    marker_t *marker = &marking->marker;
    *marker = (marker_t){
        .role = marker->role, .member = marker->member, .deployment = marker->deployment};
    /* Opening has synced everything that it recovered, so the marker may record it. */
    TRY(store_find_position(self, &marker->position, problem));
    measure_manifest(self);
    marking->file = create(marking->path, marker);
    if (marking->copy_path)
        marking->copy_file = create(marking->copy_path, marker);
    return ST_OK;
}

static uint64_t size_of_log(const store_t *self, uint64_t number) {
    char path[PATH_MAX];
    struct stat info;
    snprintf(path, sizeof path, "%s/%06" PRIu64 ".log", self->path, number);
    return stat(path, &info) == 0 ? (uint64_t)info.st_size : 0;
}

/* If the last log has not grown, the write went to a new one: the newest that is not empty. */
static void find_last_log(store_t *self) {
    marker_t *marker = &self->marking.marker;
    uint64_t size = size_of_log(self, marker->last_log);
    if (size > marker->last_log_bytes) {
        marker->last_log_bytes = size;
        return;
    }
    arena_t arena = {0};
    u64_list_t logs =
        damage_scan_list(&(damage_scan_t){.path = self->path, .arena = &arena}, ".log");
    for (size_t i = logs.count; i-- > 0 && logs.items[i] > marker->last_log;) {
        size = size_of_log(self, logs.items[i]);
        if (size) {
            marker->last_log = logs.items[i];
            marker->last_log_bytes = size;
        }
    }
    if (!marker->first_log)
        marker->first_log = marker->last_log;
    arena_free(&arena);
}

void store_mark_write(store_t *self, position_t end, bool is_synced) {
    find_last_log(self);
    self->marking.marker.last_sequence = rocksdb_get_latest_sequence_number(self->db);
    self->marking.marker.position = end;
    self->marking.has_unsynced = !is_synced;
    if (is_synced)
        update(&self->marking);
}

void store_sync_for_marking(store_t *self) {
    if (self->marking.file < 0 || !self->marking.has_unsynced || self->failed_at_ms)
        return;
    char *error = NULL;
    rocksdb_flush_wal(self->db, 1, &error);
    self->marking.has_unsynced = error != NULL;
    rocksdb_free(error);
}

static void finish(int *file, bool syncs) {
    if (*file < 0)
        return;
    if (syncs)
        (void)fdatasync(*file);
    close(*file);
    *file = -1;
}

void store_stop_marking(store_t *self) {
    marker_files_t *marking = &self->marking;
    bool is_exact = marking->file >= 0 && !marking->has_unsynced;
    if (is_exact) {
        measure_manifest(self);
        update(marking);
    }
    finish(&marking->file, is_exact);
    finish(&marking->copy_file, is_exact);
    marking->has_unsynced = false;
}
