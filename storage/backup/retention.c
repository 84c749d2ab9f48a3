#include "storage/backup/retention.h"

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/hash_table.h"
#include "storage/backup/log_files.h"

/* Two are kept because a copy of the directory that is being made may lack files of the newest. */
enum { NEWEST_KEPT = 2 };

/* An older backup plus the log restores any later moment, so one backup a day is enough. */
static void choose_by_age(int64_t reach_ms, const manifest_t *manifests, size_t count,
                          bool *stays) {
    size_t oldest = 0;
    for (size_t i = 0; i < count; i++)
        if (manifests[i].is_automatic && !manifests[i].faults &&
            manifest_time_ms(&manifests[i]) <= reach_ms)
            oldest = i;
    int64_t last_day = -1;
    for (size_t i = 0; i < count; i++) {
        if (!manifests[i].is_automatic)
            continue;
        int64_t day = manifest_time_ms(&manifests[i]) / DAY_MS;
        bool is_first_of_day = i >= oldest && !manifests[i].faults && day != last_day;
        last_day = is_first_of_day ? day : last_day;
        stays[i] = is_first_of_day || i + NEWEST_KEPT >= count;
    }
}

void retention_choose(retention_t self, const manifest_t *manifests, size_t count, int64_t now_ms,
                      bool *stays) {
    for (size_t i = 0; i < count; i++)
        stays[i] = true;
    if (self.days)
        choose_by_age(now_ms - self.days * DAY_MS, manifests, count, stays);
    bool has_faultless = false;
    for (size_t i = count, kept = 0; i-- > 0; kept += stays[i]) {
        stays[i] = (stays[i] && (!self.count || kept < self.count)) ||
                   (!has_faultless && !manifests[i].faults);
        has_faultless |= !manifests[i].faults;
    }
}

static void note_needed_files(const archive_t *archive, const manifest_t *manifest,
                              hash_table_t *needed) {
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        for (size_t j = 0; j < store->files.count; j++)
            hash_table_put(needed,
                           slice_of(archive_file_path(archive, store, &store->files.items[j])),
                           needed);
    }
}

static status_t remove_other_files(const archive_t *archive, hash_table_t *needed) {
    const char *folder = path_join(archive->arena, archive->path, "files");
    entry_list_t files;
    TRY(directory_list(archive->arena, folder, &files, archive->problem));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_join(archive->arena, folder, files.items[i].name);
        if (!hash_table_get(needed, slice_of(path)))
            TRY(path_remove(path, archive->problem));
    }
    return ST_OK;
}

static status_t remove_backups(retention_t self, archive_t *archive, int64_t now_ms,
                               hash_table_t *needed, size_t *removed) {
    u64_list_t numbers = archive->numbers;
    manifest_t *manifests = ARENA_ARRAY(archive->arena, manifest_t, numbers.count);
    bool *stays = ARENA_ARRAY(archive->arena, bool, numbers.count);
    for (size_t i = 0; i < numbers.count; i++) {
        status_t status = archive_load(archive, numbers.items[i], &manifests[i]);
        /* Nothing can be restored from a damaged manifest, so it needs no files. */
        if (status == ST_CORRUPT)
            manifests[i] = (manifest_t){.faults = 1};
        else
            TRY(status);
    }
    retention_choose(self, manifests, numbers.count, now_ms, stays);
    const manifest_t *oldest_automatic = NULL, *newest_faultless = NULL;
    for (size_t i = 0; i < numbers.count; i++) {
        const char *path = archive_manifest_path(archive, numbers.items[i]);
        if (!stays[i]) {
            TRY(path_remove(path, archive->problem));
            /* Sync now, so that a power cut cannot bring back a manifest whose files are gone. */
            TRY(path_sync_parent(path, archive->problem));
            ++*removed;
            continue;
        }
        note_needed_files(archive, &manifests[i], needed);
        if (manifests[i].is_automatic && !oldest_automatic)
            oldest_automatic = &manifests[i];
        newest_faultless = manifests[i].faults ? newest_faultless : &manifests[i];
    }
    TRY(remove_other_files(archive, needed));
    if (!newest_faultless)
        return ST_OK;
    const manifest_t *start = oldest_automatic && oldest_automatic < newest_faultless
                                  ? oldest_automatic
                                  : newest_faultless;
    return log_files_remove_through(archive, start->log_after);
}

status_t retention_apply(retention_t self, archive_t *archive, int64_t now_ms, size_t *removed) {
    archive_t alone;
    hash_table_t *needed = hash_table_new(NULL);
    *removed = 0;
    /* The lock of a restore keeps checks and restores out. */
    status_t status =
        archive_open(&alone, archive->path, ARCHIVE_TO_RESTORE, archive->arena, archive->problem);
    if (status == ST_OK)
        status = remove_backups(self, archive, now_ms, needed, removed);
    hash_table_destroy(&needed);
    archive_close(&alone);
    TRY(status);
    return archive_refresh(archive);
}
