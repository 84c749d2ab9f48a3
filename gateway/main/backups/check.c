/* shortwire check */
#include <inttypes.h>
#include <stdlib.h>

#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/main/backups/commands.h"
#include "gateway/main/backups/inspection.h"
#include "gateway/main/damage/data_check.h"
#include "proto/base/table.h"
#include "proto/model/values/timestamp.h"
#include "storage/backup/files.h"
#include "storage/backup/log_files.h"

/* Backups share files, so `outcomes` remembers each one's problem_t. */
static uint64_t count_bad_files(archive_t *archive, const manifest_t *manifest, table_t *outcomes) {
    progress_t progress = {.total = manifest_bytes(manifest)};
    uint64_t bad = 0, done = 0;
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        for (size_t j = 0; j < store->files.count; j++) {
            const store_file_t *file = &store->files.items[j];
            const char *path = archive_file_path(archive, store, file);
            progress_show(&progress, done, "Verifying backup %" PRIu64, manifest->number);
            problem_t *outcome = table_get(outcomes, slice_of(path));
            if (!outcome) {
                outcome = memory_new(sizeof *outcome);
                table_put(outcomes, slice_of(path), outcome);
                if (file_verify(path, file, outcome) != ST_OK)
                    terminal_print("%s", outcome->detail);
            }
            bad += outcome->status != ST_OK;
            done += file->size;
        }
    }
    return bad;
}

static bool verify_backup(archive_t archive, uint64_t number, table_t *outcomes) {
    arena_t arena = {0};
    archive.arena = &arena;
    manifest_t manifest;
    uint64_t bad = 1;
    if (archive_load(&archive, number, &manifest) != ST_OK) {
        terminal_print("backup %" PRIu64 ": %s", number, archive.problem->detail);
    } else {
        bad = count_bad_files(&archive, &manifest, outcomes);
        terminal_print("backup %" PRIu64 " of %s, %s: %s", number,
                       timestamp_format(&arena, manifest.began_at_ms).ptr,
                       size_in_words(&arena, manifest_bytes(&manifest)),
                       bad               ? "cannot be restored; take a new backup, or use another"
                       : manifest.faults ? "its files are whole, but the data had faults"
                                         : "its files are whole");
    }
    arena_free(&arena);
    return !bad;
}

static status_t verify_log(inspection_t *inspection, const archive_t *archive) {
    log_files_t files;
    log_walk_t walk;
    TRY(log_files_list(archive, &files));
    if (!files.count)
        return ST_OK;
    /* It must reach back to the oldest backup that the continuous one took. */
    uint64_t after = files.items[0].first - 1;
    for (size_t i = 0; i < archive->numbers.count; i++) {
        archive_t borrowed = *archive;
        manifest_t manifest;
        if (archive_load(&borrowed, archive->numbers.items[i], &manifest) == ST_OK &&
            manifest.is_automatic) {
            after = manifest.log_after;
            break;
        }
    }
    TRY(log_files_walk(&files, after, NULL, NULL, &walk));
    if (walk.parts)
        terminal_print("log of changes from %s to %s: %s",
                       timestamp_format(inspection->arena, walk.first_at_ms).ptr,
                       timestamp_format(inspection->arena, walk.last_at_ms).ptr,
                       walk.breaks ? "has parts missing" : "it is whole");
    if (walk.breaks)
        terminal_print("%s. A restore across that needs --despite-faults; `shortwire backup "
                       "--follow` takes a new full backup when it is restarted",
                       walk.first_break.detail);
    inspection->faults += walk.breaks;
    return ST_OK;
}

static status_t check_archive(inspection_t *inspection, archive_t *archive, uint64_t number) {
    manifest_t manifest;
    status_t status = backup_choose(archive, number, &manifest);
    if (status != ST_CORRUPT)
        TRY(status);
    table_t *outcomes = table_new(free);
    bool can_open = false;
    for (size_t i = 0; i < archive->numbers.count; i++) {
        uint64_t each = archive->numbers.items[i];
        if (number && each != number)
            continue;
        can_open = verify_backup(*archive, each, outcomes);
        inspection->faults += !can_open;
    }
    table_destroy(&outcomes);
    if (!number)
        TRY(verify_log(inspection, archive));
    return can_open ? inspect_backup(inspection, archive, &manifest) : ST_OK;
}

static status_t run(invocation_t *invocation) {
    const char *path = invocation_flag(invocation, "data");
    path = path ? path : getenv("SHORTWIRE_DATA");
    path = path && path[0] ? path : "./data";
    int64_t number = 0;
    TRY(invocation_number(invocation, "number", 1, INT64_MAX, &number));
    inspection_t inspection = {.arena = invocation->arena, .problem = invocation->problem};
    if (archive_exists(path) || number) {
        archive_t archive;
        status_t status =
            archive_open(&archive, path, ARCHIVE_TO_CHECK, invocation->arena, invocation->problem);
        if (status == ST_OK)
            status = check_archive(&inspection, &archive, (uint64_t)number);
        archive_close(&archive);
        TRY(status);
    } else {
        TRY(data_check(&inspection, path));
    }
    if (inspection.faults)
        return problem_set(invocation->problem, ST_CORRUPT, "%s is damaged", path);
    terminal_print("Nothing is wrong.");
    return ST_OK;
}

const command_t check_command = {
    .name = "check",
    .summary = "Verify a stopped deployment's data, or a directory of backups",
    .examples = "--data /var/lib/shortwire\n--data /mnt/backups/shortwire",
    .flags = {{"data", "DIR", "That of serve or of one role, or of backups (default: ./data)"},
              {"number", "N",
               "Only this backup. Otherwise: the files of all, and the records of the newest"}},
    .run = run,
};
