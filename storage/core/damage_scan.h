/* Looking for damage in the files of a database, without opening it and without changing them. */
#ifndef STORAGE_CORE_DAMAGE_SCAN_H
#define STORAGE_CORE_DAMAGE_SCAN_H

#include "storage/core/sync_marker.h"
#include "storage/formats/file_set.h"
#include "storage/formats/sst_file.h"

/* Set `path` and `arena`, and optionally `access`. */
typedef struct {
    const char *path; /* of the db directory */
    arena_t *arena;
    disk_access_t access;

    marker_t marker; /* zeroed if there is none */
    uint64_t manifest;
    file_set_t files;
    bool knows_files;   /* the manifest is whole */
    text_list_t damage; /* what may have cost data, in words that name the file */
    text_list_t notes;  /* damage that cost no data, or that looks like a crash */
    problem_t failure;  /* a file could not be opened, for another reason than damage */
} damage_scan_t;

/* Reads the marker, CURRENT and the manifest. Call it before the next two. */
void damage_scan_manifest(damage_scan_t *self);
void damage_scan_logs(damage_scan_t *self);
void damage_scan_table(damage_scan_t *self, const table_file_t *table, sst_depth_t depth);

/* Runs all three scans. Unless `is_thorough`, it reads no more of a table than opening does.
 * Returns `failure` if there is one, and otherwise ST_CORRUPT with the first damage, if any. */
status_t damage_scan_database(damage_scan_t *self, bool is_thorough, problem_t *problem);

/* The numbers of the files that end with that suffix, ".log" or ".sst", in order. */
u64_list_t damage_scan_list(const damage_scan_t *self, const char *suffix);
const char *damage_scan_file_path(const damage_scan_t *self, uint64_t number, const char *suffix);
const char *damage_scan_manifest_path(const damage_scan_t *self, uint64_t number);

#endif
