/* shortwire restore */
#include <inttypes.h>

#include "gateway/cli/backups/commands.h"
#include "gateway/cli/backups/inspection.h"
#include "gateway/cli/layout.h"
#include "gateway/cli/secrets.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/file.h"
#include "proto/model/timestamp.h"
#include "storage/backup/files.h"
#include "storage/backup/revival.h"

typedef struct {
    arena_t *arena;
    problem_t *problem;
    archive_t archive;
    manifest_t manifest;
    const char *target;
    const char *workshop; /* inside the target; nothing starts there while it exists */
    const char **directories;
    progress_t progress;
    uint64_t done;
} restore_t;

static status_t copy_store(restore_t *self, const saved_store_t *store, const char *directory) {
    const char *database = path_join(self->arena, directory, "db");
    TRY(directory_make(database, self->problem));
    for (size_t i = 0; i < store->files.count; i++) {
        const store_file_t *file = &store->files.items[i];
        const char *source = archive_file_path(&self->archive, store, file);
        progress_show(&self->progress, self->done, "Restoring the %s", role_name(store->role));
        status_t status =
            file_receive(path_join(self->arena, database, arena_string(self->arena, file->name)),
                         file, file_chunk_at, source, self->problem);
        problem_t cause;
        if (status != ST_OK && file_verify(source, file, &cause) == ST_CORRUPT)
            return problem_set(self->problem, ST_CORRUPT,
                               "backup %" PRIu64 " is damaged: %s. `shortwire check` tells which "
                               "are whole, and --number picks one",
                               self->manifest.number, cause.detail);
        TRY(status);
        self->done += file->size;
    }
    return ST_OK;
}

static status_t revive(restore_t *self) {
    revival_t revival = {.manifest = &self->manifest,
                         .directories = self->directories,
                         .now_ms = clock_wall_ms(),
                         .arena = self->arena,
                         .problem = self->problem};
    restore_mark_t earlier;
    if (archive_load_mark(&self->archive, &earlier) != ST_OK)
        return problem_set(self->problem, self->problem->status,
                           "%s. It tells which codes an earlier restore may have given out; remove "
                           "it to restore all the same",
                           self->problem->detail);
    TRY(revival_plan(&revival, &earlier));
    /* Before the deployment can start, so that it never runs unrecorded without a warning. */
    revival.mark.newest_backup = archive_newest(&self->archive);
    if (archive_save_mark(&self->archive, &revival.mark) != ST_OK)
        terminal_notice("Warning: %s. So this restore is not recorded, and another one from these "
                        "backups could give out its codes again. Take a new backup soon.",
                        self->problem->detail);
    if (revival.is_out_of_ids)
        terminal_notice("Warning: the ID counter cannot move past all that may have been used "
                        "since, so it starts over under a new key. No code in the backup is given "
                        "out again, but one that was lost may be, by chance.");
    return revival_apply(&revival);
}

static status_t build(restore_t *self) {
    const saved_store_list_t *stores = &self->manifest.stores;
    self->progress.total = manifest_bytes(&self->manifest);
    self->directories = ARENA_ARRAY(self->arena, const char *, stores->count);
    for (size_t i = 0; i < stores->count; i++) {
        self->directories[i] = path_join(self->arena, self->workshop,
                                         manifest_store_name(&self->manifest, i, self->arena));
        TRY(copy_store(self, &stores->items[i], self->directories[i]));
    }
    return revive(self);
}

static status_t move_into_place(restore_t *self) {
    for (size_t i = 0; i < self->manifest.stores.count; i++)
        TRY(path_move(self->directories[i],
                      path_join(self->arena, self->target,
                                manifest_store_name(&self->manifest, i, self->arena)),
                      self->problem));
    settings_t settings = settings_defaults();
    settings.data = self->target;
    slice_t secret;
    TRY(secret_load(secret_path(&settings, self->arena), true, self->arena, &secret,
                    self->problem));
    TRY(path_remove(self->workshop, self->problem));
    return path_sync_parent(self->workshop, self->problem);
}

static status_t restore(restore_t *self, uint64_t number, bool despite_faults) {
    TRY(backup_choose(&self->archive, number, &self->manifest));
    if (self->manifest.faults && !despite_faults)
        return problem_set(self->problem, ST_CORRUPT,
                           "the data had faults already when backup %" PRIu64 " was taken; "
                           "`shortwire check` lists them. Pick another with --number, or give "
                           "--despite-faults",
                           self->manifest.number);
    TRY(layout_check_not_restoring(self->target, self->arena, self->problem));
    TRY(directory_make(self->target, self->problem));
    TRY(directory_check_empty(self->target, self->problem));
    self->workshop = path_join(self->arena, self->target, LAYOUT_UNFINISHED_RESTORE);
    TRY(directory_make(self->workshop, self->problem));
    status_t status = build(self);
    if (status != ST_OK)
        path_remove(self->workshop, &(problem_t){0});
    TRY(status);
    TRY(move_into_place(self));

    const char *began = timestamp_format(self->arena, self->manifest.began_at_ms).ptr;
    terminal_print("Restored backup %" PRIu64 " into %s.", self->manifest.number, self->target);
    terminal_print("Everything after %s is lost: links, edits, deletions, tenants, keys and "
                   "clicks.",
                   began);
    terminal_print("Reservations are lost too: an alias made since then can be taken by anyone. "
                   "Links deleted and keys revoked since then work again.");
    terminal_print("The admin key and cluster.secret are new. Start it with: shortwire serve "
                   "--data %s",
                   self->target);
    return ST_OK;
}

static status_t run(invocation_t *invocation) {
    restore_t self = {.arena = invocation->arena,
                      .problem = invocation->problem,
                      .target = invocation_flag(invocation, "data")};
    if (!self.target || !self.target[0])
        return problem_set(self.problem, ST_BAD_REQUEST,
                           "--data must name a new or empty directory to restore into");
    int64_t number = 0;
    TRY(invocation_number(invocation, "number", 1, INT64_MAX, &number));
    status_t status = archive_open(&self.archive, invocation->operands[0], ARCHIVE_TO_RESTORE,
                                   self.arena, self.problem);
    if (status == ST_OK)
        status = restore(&self, (uint64_t)number, invocation_flag(invocation, "despite-faults"));
    archive_close(&self.archive);
    return status;
}

const command_t restore_command = {
    .name = "restore",
    .summary = "Make a deployment from a backup; all that came after the backup is lost",
    .operands = "BACKUPS",
    .examples = "/mnt/backups/shortwire --data /var/lib/shortwire\n"
                "/mnt/backups/shortwire --data data --number 12",
    .flags = {{"data", "DIR", "A new or empty directory, which is laid out as serve's"},
              {"number", "N", "Which backup; `shortwire check` lists them (default: the newest)"},
              {"despite-faults", NULL, "Restore a backup of data that failed its check"}},
    .run = run,
};
