#include "gateway/main/backups/inspection.h"

#include <inttypes.h>

#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/file.h"
#include "storage/core/store.h"

static const char *remedy_for(role_t role, const findings_t *findings) {
    if (role == ROLE_ANALYTICS && findings->is_only_derived)
        return "The clicks are whole, but stats may be wrong. Start it and run `shortwire clicks "
               "rebuild`; if that does not help, restore a backup.";
    if (role == ROLE_SHARD && findings->is_only_derived)
        return "The links are whole, but lists and counts may be wrong. Run `shortwire repair "
               "--data DIR`, which indexes them anew.";
    return "Check the disk. " STORE_REMEDY ".";
}

status_t inspect_store(inspection_t *self, const char *name, const identity_t *identity) {
    progress_show(&(progress_t){0}, 0, "Checking the %s", role_name(identity->role));
    if (self->cluster.deployment && identity->deployment &&
        identity->deployment != self->cluster.deployment) {
        terminal_print("%s: belongs to another deployment than the directory. Bring back the right "
                       "one, or restore a backup.",
                       name);
        self->faults++;
        return ST_OK;
    }
    findings_t findings;
    if (check_store(identity, &self->cluster, self->arena, &findings, self->problem) != ST_OK)
        return problem_set(self->problem, self->problem->status, "cannot check %s: %s", name,
                           self->problem->detail);
    if (identity->role == ROLE_DIRECTORY)
        self->cluster = findings.cluster;
    self->faults += findings.faults;
    if (findings.faults)
        terminal_print("%s: %" PRIu64 " fault%s", name, findings.faults,
                       findings.faults == 1 ? "" : "s");
    else if (!self->is_quiet)
        terminal_print("%s: sound, %" PRIu64 " records", name, findings.records);
    for (size_t i = 0; i < findings.listed.count; i++)
        terminal_print("  - %.*s", SLICE_ARG(findings.listed.items[i]));
    if (findings.faults > findings.listed.count)
        terminal_print("  - and %" PRIu64 " more", findings.faults - findings.listed.count);
    if (findings.faults)
        terminal_print("  %s", remedy_for(identity->role, &findings));
    for (size_t i = 0; i < findings.notes.count; i++)
        terminal_print("  Note: %s", findings.notes.items[i].ptr);
    if (findings.unknown_records && !self->is_quiet)
        terminal_print("  %" PRIu64 " records are of kinds that this check does not know; only "
                       "their checksums were verified",
                       findings.unknown_records);
    return ST_OK;
}

status_t inspect_backup(inspection_t *self, archive_t *archive, const manifest_t *manifest) {
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        const char *directory = NULL;
        status_t status = archive_link_store(archive, store, &directory);
        if (status == ST_OK)
            status = inspect_store(self, manifest_store_name(manifest, i, self->arena),
                                   &(identity_t){.directory = (char *)directory,
                                                 .role = (role_t)store->role,
                                                 .member = store->member,
                                                 .deployment = manifest->deployment});
        if (directory)
            path_remove(directory, &(problem_t){0});
        TRY(status);
    }
    return ST_OK;
}

status_t backup_choose(archive_t *archive, uint64_t number, manifest_t *manifest) {
    *manifest = (manifest_t){0};
    if (!archive->numbers.count)
        return problem_set(archive->problem, ST_NOT_FOUND, "%s holds no complete backup",
                           archive->path);
    status_t status = archive_load(archive, number ? number : archive_newest(archive), manifest);
    if (status == ST_NOT_FOUND)
        problem_set(archive->problem, status,
                    "%s has no backup %" PRIu64 "; its oldest is %" PRIu64
                    " and its newest %" PRIu64,
                    archive->path, number, archive->numbers.items[0], archive_newest(archive));
    return status;
}

const char *size_in_words(arena_t *arena, uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_printf(arena, "%.1f %s", amount, units[unit]).ptr;
}
