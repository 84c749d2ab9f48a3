#include "storage/check/check.h"

#include <inttypes.h>

#include "proto/base/file.h"
#include "storage/analytics/totals.h"
#include "storage/check/verifier.h"
#include "storage/core/damage_scan.h"

enum { CACHE_MB = 32 };

static const struct {
    role_check_fn *check;
    bool derives;
    store_merge_fn *merge;
} roles[ROLE_LIMIT] = {[ROLE_DIRECTORY] = {check_directory, true, NULL},
                       [ROLE_SHARD] = {check_shard, true, NULL},
                       [ROLE_ALLOCATOR] = {check_allocator, false, NULL},
                       [ROLE_ANALYTICS] = {check_analytics, true, analytics_merge}};

static status_t check_change(verifier_t *self, slice_t key, slice_t value, void *context) {
    position_t *last = context;
    change_t change;
    if (!verifier_decode(self, key, value, &change_type, &change))
        return ST_OK;
    if (last->index &&
        (change.position.index != last->index + 1 || change.position.epoch < last->epoch))
        verifier_fault(self, "the change log breaks off after number %" PRIu64, last->index);
    *last = change.position;
    return ST_OK;
}

static status_t check_receipt(verifier_t *self, slice_t key, slice_t value, void *context) {
    (void)context;
    verifier_decode(self, key, value, &change_type, &(change_t){0});
    return ST_OK;
}

static status_t check_families(verifier_t *self) {
    TRY(verifier_walk(self, FAMILY_LOG, JOURNAL_CHANGES, check_change, &(position_t){0}));
    TRY(verifier_walk(self, FAMILY_RECEIPTS, (key_range_t){0}, check_receipt, NULL));
    return roles[self->identity->role].check(self);
}

static status_t check_with_scratch_store(verifier_t *self, const store_options_t *options) {
    problem_t *problem = self->view.problem, unused;
    const char *path;
    TRY(directory_make_temporary(self->arena, &path, problem));
    store_t *store = store_open(&(identity_t){(char *)path, self->identity->role, .is_new = true},
                                options, problem);
    self->expected = store ? journal_open(store, NULL, 1, problem) : NULL;
    status_t status = self->expected ? check_families(self) : problem->status;
    if (status == ST_STORAGE)
        problem_set(problem, status, "%s (the check keeps its working files in %s; see TMPDIR)",
                    problem->detail, path);
    journal_close(&self->expected);
    store_close(&store);
    path_remove(path, &unused);
    return status;
}

static bool means_damage(const problem_t *problem) {
    return problem->status == ST_CORRUPT || strstr(problem->detail, "No such file or directory");
}

/* This reads every block, also those that no walk over the rows would. */
static status_t check_files(verifier_t *self, problem_t *problem) {
    damage_scan_t scan = {path_join(self->arena, self->identity->directory, "db"),
                          .arena = self->arena};
    status_t status = damage_scan_database(&scan, true, problem);
    self->findings->notes = scan.notes;
    for (size_t i = 0; status == ST_CORRUPT && i < scan.damage.count; i++)
        verifier_fault(self, "%s", scan.damage.items[i].ptr);
    return status == ST_CORRUPT ? ST_OK : status;
}

status_t check_store_age(const identity_t *identity, const char *data, problem_t *problem) {
    return store_check_age(identity, data, roles[identity->role].merge, problem);
}

status_t check_store(const identity_t *identity, const cluster_t *cluster, arena_t *arena,
                     findings_t *findings, problem_t *problem) {
    *findings = (findings_t){.is_only_derived = true};
    if (!roles[identity->role].check)
        return ST_OK;
    arena_t row_arena = {0};
    store_options_t options = {.cache_mb = CACHE_MB, .merge = roles[identity->role].merge};
    verifier_t verifier = {.identity = identity,
                           .cluster = cluster,
                           .findings = findings,
                           .arena = arena,
                           .view = {.arena = &row_arena, .problem = problem}};
    status_t status = check_files(&verifier, problem);
    if (status != ST_OK || findings->faults)
        return status;
    store_t *store = store_open_to_read(identity->directory, &options, problem);
    verifier.view.store = store;
    if (!store)
        status = means_damage(problem) ? ST_CORRUPT : problem->status;
    else if (roles[identity->role].derives)
        status = check_with_scratch_store(&verifier, &options);
    else
        status = check_families(&verifier);
    if (status == ST_CORRUPT) {
        /* Faults noted after the scan failed may only be its consequences, so this replaces them.
         */
        *findings = (findings_t){.records = findings->records};
        verifier_fault(&verifier, "%s", problem->detail);
        status = ST_OK;
    }
    store_close(&store);
    arena_free(&row_arena);
    return status;
}
