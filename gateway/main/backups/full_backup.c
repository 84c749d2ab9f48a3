#include "gateway/main/backups/full_backup.h"

#include <inttypes.h>

#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/main/backups/inspection.h"
#include "proto/base/clock.h"
#include "proto/model/values/timestamp.h"
#include "storage/backup/files.h"
#include "storage/backup/log_files.h"

enum { KEEP_EVERY_MS = CHECKPOINT_IDLE_MS / 5, START_SILENCE_S = 240 };

typedef struct {
    arena_t *arena;
    problem_t *problem;
    remote_t *remote;
    const backup_plan_t *plan;
    archive_t archive;
    manifest_t manifest;
    const char *path; /* of the backup in the API; NULL until it has started */
    int64_t kept_at_ms;
    progress_t progress;
    uint64_t done, fetched;
} backup_t;

typedef struct {
    backup_t *backup;
    role_t role;
    const char *member, *name;
} remote_file_t;

static saved_store_t store_of_json(arena_t *arena, const json_t *json) {
    saved_store_t store = {.format = reply_count(json, "data_format")};
    slice_to_id(slice_of(reply_text(json, "member", "")), &store.member);
    store.role = role_named(slice_of(reply_text(json, "role", "")));
    const json_t *files = json_object_get(json, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        LIST_ADD(arena, store.files) =
            (store_file_t){arena_copy(arena, slice_of(reply_text(file, "name", ""))),
                           reply_count(file, "size"), SLICE("unknown")};
    }
    return store;
}

static status_t start(backup_t *self) {
    /* List the log before the checkpoints are made, so that every change they lack is in a later
     * part. */
    log_files_t log;
    TRY(log_files_list(&self->archive, &log));
    json_t *reply;
    TRY(remote_call_with_retries(
        self->remote,
        &(call_t){.method = "POST", .path = "/cluster/backups", .silence_s = START_SILENCE_S},
        &reply));
    manifest_t *manifest = &self->manifest;
    uint64_t id = 0;
    slice_to_id(slice_of(reply_text(reply, "backup_id", "")), &id);
    slice_to_id(slice_of(reply_text(reply, "deployment", "")), &manifest->deployment);
    manifest->began_at_ms = (int64_t)(id / 1000);
    manifest->frozen_at_ms = (int64_t)reply_count(reply, "frozen_at_ms");
    manifest->log_after = log.last;
    manifest->is_automatic = self->plan->is_automatic;
    const json_t *stores = json_object_get(reply, "stores");
    for (size_t i = 0; i < json_array_size(stores); i++)
        LIST_ADD(self->arena, manifest->stores) =
            store_of_json(self->arena, json_array_get(stores, i));
    json_decref(reply);
    self->path = arena_printf(self->arena, "/cluster/backups/%016" PRIx64, id).ptr;
    self->kept_at_ms = clock_steady_ms();
    self->progress.total = manifest_bytes(manifest);
    return manifest_check(manifest, self->problem);
}

/* Asks about a file, and keeps the other members' checkpoints from expiring meanwhile. */
static status_t ask(const remote_file_t *file, const char *route, call_t call, json_t **reply,
                    arena_t *arena) {
    backup_t *self = file->backup;
    if (self->plan->is_cancelled && self->plan->is_cancelled())
        return problem_set(self->problem, ST_UNAVAILABLE, "it was told to stop");
    if (clock_steady_ms() - self->kept_at_ms >= KEEP_EVERY_MS) {
        const char *path = arena_printf(arena, "%s/keep", self->path).ptr;
        TRY(remote_call_with_retries(self->remote, &(call_t){.method = "POST", .path = path},
                                     NULL));
        self->kept_at_ms = clock_steady_ms();
    }
    call.path = arena_printf(arena, "%s/%s", self->path, route).ptr;
    call.query[1].name = "member";
    call.query[1].value = file->member;
    call.query[2].name = "name";
    call.query[2].value = file->name;
    return remote_call_with_retries(self->remote, &call, reply);
}

static status_t fetch_chunk(const void *source, uint64_t offset, arena_t *arena, slice_t *chunk,
                            problem_t *problem) {
    (void)problem; /* the same that the remote reports to */
    const remote_file_t *file = source;
    backup_t *self = file->backup;
    progress_show(&self->progress, self->done + offset, "Copying the %s", role_name(file->role));
    buffer_t bytes = {0};
    call_t call = {.query = {{"offset", arena_printf(arena, "%" PRIu64, offset).ptr}},
                   .raw_reply = &bytes};
    status_t status = ask(file, "file", call, NULL, arena);
    *chunk = arena_copy(arena, buffer_slice(&bytes));
    self->fetched += bytes.len;
    buffer_free(&bytes);
    return status;
}

static status_t copy_file(backup_t *self, const saved_store_t *store, store_file_t *file) {
    remote_file_t source = {self, (role_t)store->role,
                            arena_printf(self->arena, "%016" PRIx64, store->member).ptr,
                            file->name.ptr};
    progress_show(&self->progress, self->done, "Copying the %s", role_name(store->role));
    json_t *reply;
    TRY(ask(&source, "checksum", (call_t){0}, &reply, self->arena));
    file->checksum = arena_copy(self->arena, slice_of(reply_text(reply, "checksum", "")));
    json_decref(reply);
    TRY(store_file_check(file, self->problem));
    /* A copy that has gone bad is replaced, which also mends the earlier backups that share it. */
    const char *path = archive_file_path(&self->archive, store, file);
    if (file_verify(path, file, self->problem) != ST_OK) {
        TRY(archive_check_room(&self->archive, file->size));
        TRY(file_receive(path, file, fetch_chunk, &source, self->problem));
    }
    self->done += file->size;
    return ST_OK;
}

static status_t copy_all(backup_t *self) {
    TRY(start(self));
    /* Otherwise --keep would remove another deployment's backups. */
    TRY(archive_check_deployment(&self->archive, self->manifest.deployment));
    for (size_t i = 0; i < self->manifest.stores.count; i++) {
        const saved_store_t *store = &self->manifest.stores.items[i];
        for (size_t j = 0; j < store->files.count; j++)
            TRY(copy_file(self, store, &store->files.items[j]));
    }
    return ST_OK;
}

/* A failure here does no harm, because the members drop idle checkpoints by themselves. */
static void end(backup_t *self, bool is_complete) {
    problem_t kept = *self->problem;
    call_t call = {.method = "DELETE",
                   .path = self->path,
                   .query = {{"outcome", is_complete ? "complete" : NULL}}};
    if (self->path && remote_call(self->remote, &call, NULL) != ST_OK && is_complete)
        terminal_notice("Warning: the backup is complete, but not every member could be told, so "
                        "the metrics may show an older one: %s",
                        self->problem->detail);
    *self->problem = kept;
}

void full_backup_remove_old(archive_t *archive, retention_t retention) {
    size_t removed;
    if (retention_apply(retention, archive, clock_wall_ms(), &removed) != ST_OK)
        terminal_notice("Warning: files that no backup needs were left in place: %s",
                        archive->problem->detail);
    else if (removed)
        terminal_print("Removed %zu older backup%s.", removed, removed == 1 ? "" : "s");
}

static status_t back_up(backup_t *self) {
    manifest_t *manifest = &self->manifest;
    int64_t started_ms = clock_steady_ms();
    status_t status = copy_all(self);
    end(self, false);
    TRY(status);
    inspection_t inspection = {.arena = self->arena, .problem = self->problem, .is_quiet = true};
    TRY(inspect_backup(&inspection, &self->archive, manifest));
    manifest->faults = inspection.faults;
    TRY(archive_add(&self->archive, manifest));
    if (manifest->faults)
        return problem_set(self->problem, ST_CORRUPT,
                           "backup %" PRIu64 " is a true copy, but the deployment's own data has "
                           "the faults above. No earlier backup was removed",
                           manifest->number);
    end(self, true);
    terminal_print("Backup %" PRIu64 " in %s has everything up to %s, and is verified.",
                   manifest->number, self->archive.path,
                   timestamp_format(self->arena, manifest->began_at_ms).ptr);
    terminal_print("%zu stores, %s, of which %s was fetched, in %.1f s.", manifest->stores.count,
                   size_in_words(self->arena, self->done),
                   size_in_words(self->arena, self->fetched),
                   (double)(clock_steady_ms() - started_ms) / SECOND_MS);
    full_backup_remove_old(&self->archive, self->plan->retention);
    return ST_OK;
}

status_t full_backup_take(const invocation_t *invocation, const backup_plan_t *plan) {
    backup_t self = {invocation->arena, invocation->problem, invocation->remote, .plan = plan};
    status_t status =
        archive_open(&self.archive, plan->path, ARCHIVE_TO_ADD, self.arena, self.problem);
    self.archive.min_free_mb = plan->min_free_mb;
    if (status == ST_OK)
        status = back_up(&self);
    archive_close(&self.archive);
    return status;
}
