/* shortwire check */
#include <inttypes.h>
#include <stdlib.h>

#include "gateway/cli/remote/secrets.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/clicks/spool.h"
#include "gateway/main/backups/inspection.h"
#include "gateway/main/commands.h"
#include "gateway/main/data_layout.h"
#include "proto/base/file.h"
#include "proto/base/hash_table.h"
#include "proto/model/values/timestamp.h"
#include "storage/backup/files.h"
#include "storage/backup/log_files.h"
#include "storage/replica/replica_state.h"

/* Backups share files, so `outcomes` remembers each one's problem_t. */
static uint64_t count_bad_files(archive_t *archive, const manifest_t *manifest,
                                hash_table_t *outcomes) {
    progress_t progress = {.total = manifest_bytes(manifest)};
    uint64_t bad = 0, done = 0;
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        for (size_t j = 0; j < store->files.count; j++) {
            const store_file_t *file = &store->files.items[j];
            const char *path = archive_file_path(archive, store, file);
            progress_show(&progress, done, "Verifying backup %" PRIu64, manifest->number);
            problem_t *outcome = hash_table_get(outcomes, slice_of(path));
            if (!outcome) {
                outcome = memory_new(sizeof *outcome);
                hash_table_put(outcomes, slice_of(path), outcome);
                if (file_verify(path, file, outcome) != ST_OK)
                    terminal_print("%s", outcome->detail);
            }
            bad += outcome->status != ST_OK;
            done += file->size;
        }
    }
    return bad;
}

static bool verify_backup(archive_t archive, uint64_t number, hash_table_t *outcomes) {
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
    hash_table_t *outcomes = hash_table_new(free);
    bool can_open = false;
    for (size_t i = 0; i < archive->numbers.count; i++) {
        uint64_t each = archive->numbers.items[i];
        if (number && each != number)
            continue;
        can_open = verify_backup(*archive, each, outcomes);
        inspection->faults += !can_open;
    }
    hash_table_destroy(&outcomes);
    if (!number)
        TRY(verify_log(inspection, archive));
    return can_open ? inspect_backup(inspection, archive, &manifest) : ST_OK;
}

static status_t count_fault(inspection_t *inspection) {
    terminal_print("%s", inspection->problem->detail);
    inspection->faults++;
    return ST_OK;
}

static status_t check_gateway(inspection_t *inspection, const char *path) {
    text_list_t damaged = {0};
    TRY(spool_inspect(path_join(inspection->arena, path, "spool"), inspection->arena, &damaged,
                      inspection->problem));
    terminal_print("%s: a gateway has no store to check", path);
    for (size_t i = 0; i < damaged.count; i++)
        terminal_print("  Note: %s is torn or damaged. The gateway delivers its intact clicks, and "
                       "keeps the file",
                       damaged.items[i].ptr);
    return ST_OK;
}

static status_t check_actor(inspection_t *inspection, const char *root,
                            const identity_t *identity) {
    const char *path = identity->directory;
    problem_t *problem = inspection->problem;
    replica_state_t state;
    status_t status = replica_state_load(path, &state, problem);
    TRY(status == ST_CORRUPT ? count_fault(inspection) : status);
    uint64_t faults = inspection->faults;
    TRY(inspect_store(inspection, path, identity));
    if (inspection->faults > faults || state.id)
        return ST_OK;
    status = check_store_age(identity, root, problem);
    return status == ST_CORRUPT ? count_fault(inspection) : status;
}

static status_t check_role(inspection_t *inspection, const char *root, const char *path) {
    problem_t *problem = inspection->problem;
    identity_t *identity = identity_inspect(path, problem);
    if (!identity && problem->status == ST_BUSY)
        return problem_set(problem, ST_BUSY,
                           "%s is in use. Stop its process first, or run `shortwire backup`, which "
                           "makes the same check on a copy",
                           path);
    if (!identity && problem->status == ST_NOT_FOUND)
        problem_set(problem, ST_CORRUPT, "%s/identity is missing. " IDENTITY_REMEDY, path);
    if (!identity)
        return problem->status == ST_CORRUPT ? count_fault(inspection) : problem->status;
    status_t status = identity->role == ROLE_GATEWAY ? check_gateway(inspection, path)
                                                     : check_actor(inspection, root, identity);
    identity_close(&identity);
    return status;
}

/* These may be kept elsewhere, and only their form can be checked. */
static void check_secrets(inspection_t *inspection, const char *root) {
    arena_t *arena = inspection->arena;
    problem_t *problem = inspection->problem;
    const char *secret = path_join(arena, root, SECRET_FILE);
    const char *admin_key = path_join(arena, root, ADMIN_KEY_FILE);
    slice_t unused;
    if (!path_exists(secret) && path_exists(admin_key))
        terminal_print("Note: there is no %s. A start needs it, or a --secret-file", secret);
    else if (path_exists(secret) && secret_load(secret, false, arena, &unused, problem) != ST_OK)
        count_fault(inspection);
    if (path_exists(admin_key) &&
        admin_key_load(admin_key, false, arena, &unused, problem) != ST_OK)
        count_fault(inspection);
}

/* `root` is one role's directory, or holds those of several. */
static status_t check_data(inspection_t *inspection, const char *root) {
    text_list_t paths;
    TRY(layout_list_stopped(root, inspection->arena, &paths, inspection->problem));
    for (size_t i = 0; i < paths.count; i++)
        TRY(check_role(inspection, root, paths.items[i].ptr));
    check_secrets(inspection, root);
    text_list_t missing = layout_list_missing(root, &inspection->cluster, inspection->arena);
    for (size_t i = 0; i < missing.count; i++)
        terminal_print("%s", missing.items[i].ptr);
    inspection->faults += missing.count;
    return ST_OK;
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
        TRY(check_data(&inspection, path));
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
