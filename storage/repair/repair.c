#include "storage/repair/repair.h"

#include "proto/base/file.h"
#include "storage/analytics/totals.h"
#include "storage/repair/rebuild.h"
#include "storage/shard/indexes.h"

/* The new database is built under WORKING_NAME, and moves to FINISHED_NAME once it is complete. */
#define WORKING_NAME "repairing"
#define FINISHED_NAME "db.repaired"

enum { CACHE_MB = 32, INDEX_JUMP = 1000 * REPAIR_JUMP };

static const struct {
    rebuild_role_fn *rebuild;
    derive_fn *derive;
    store_merge_fn *merge;
    bool wants_derived;
} roles[ROLE_LIMIT] = {[ROLE_DIRECTORY] = {rebuild_directory, NULL, NULL, false},
                       [ROLE_SHARD] = {rebuild_shard, indexes_derive, NULL, true},
                       [ROLE_ALLOCATOR] = {rebuild_allocator, NULL, NULL, false},
                       [ROLE_ANALYTICS] = {rebuild_analytics, NULL, analytics_merge, true}};

static void measure_loss(repair_t *self, readable_rows_t *readable) {
    marker_t copy;
    marker_load(marker_copy_path(self->arena, self->data, self->identity->directory), &copy,
                self->problem);
    if (copy.member == self->identity->member && marker_is_past(&copy, readable->position)) {
        readable->position = copy.position;
        readable->has_all_records = false;
    }
    self->has_lost = !readable->has_all_records;
    /* An earlier repair makes the index jump, so a difference that large is not a count of
     * changes. */
    if (self->has_lost && readable->position.index - readable->last_read < INDEX_JUMP)
        self->lost_changes = readable->position.index - readable->last_read;
}

/* The new log starts with one empty change, far past the old end. A follower of the old log then
 * finds that its next change is missing, and starts again. */
static status_t start_log(rebuild_t *self) {
    repair_t *repair = self->repair;
    position_t old = self->readable.position;
    TRY(journal_commit(self->journal, repair->now_ms, repair->problem));
    journal_start_at(self->journal, (position_t){MAX(old.epoch, 1) + 1, old.index + INDEX_JUMP});
    journal_append(self->journal, &(change_t){.at_ms = repair->now_ms});
    return journal_commit(self->journal, repair->now_ms, repair->problem);
}

static status_t build(rebuild_t *self, const char *working) {
    repair_t *repair = self->repair;
    const identity_t *own = repair->identity;
    TRY(path_remove(working, repair->problem));
    TRY(directory_make(working, repair->problem));
    identity_t identity = {.directory = (char *)working,
                           .role = own->role,
                           .member = own->member,
                           .deployment = own->deployment,
                           .is_new = true};
    store_options_t options = {.cache_mb = CACHE_MB, .merge = roles[own->role].merge};
    store_t *store = store_open(&identity, &options, repair->problem);
    self->journal = store ? journal_open(store, roles[own->role].derive, 1, repair->problem) : NULL;
    status_t status = repair->problem->status;
    arena_t row_arena = {0};
    if (self->journal) {
        self->view = journal_view(self->journal, &row_arena, repair->problem);
        status = roles[own->role].rebuild(self);
        status = status == ST_OK ? start_log(self) : status;
    }
    arena_free(&row_arena);
    journal_close(&self->journal);
    store_close(&store);
    return status;
}

status_t repair_finish_exchange(const char *directory, const char *keep_as, problem_t *problem) {
    arena_t arena = {0};
    const char *finished = path_join(&arena, directory, FINISHED_NAME);
    const char *path = path_join(&arena, directory, "db");
    status_t status = ST_OK;
    if (path_exists(finished) && path_exists(path))
        status = path_move(path, keep_as, problem);
    if (path_exists(finished) && status == ST_OK)
        status = path_move(finished, path, problem);
    arena_free(&arena);
    return status;
}

status_t repair_store(repair_t *self) {
    const char *directory = self->identity->directory;
    const char *working = path_join(self->arena, directory, WORKING_NAME);
    rebuild_t rebuild = {.repair = self};
    status_t status = readable_rows_collect(directory, roles[self->identity->role].wants_derived,
                                            self->arena, &rebuild.readable, self->problem);
    if (status == ST_OK) {
        measure_loss(self, &rebuild.readable);
        status = build(&rebuild, working);
    }
    row_sorter_destroy(&rebuild.readable.sorter);
    if (status == ST_OK)
        status = path_move(path_join(self->arena, working, "db"),
                           path_join(self->arena, directory, FINISHED_NAME), self->problem);
    path_remove(working, &(problem_t){0});
    TRY(status);
    return repair_finish_exchange(directory, self->keep_as, self->problem);
}

status_t repair_read_claim(const identity_t *shard, shard_claim_t *claim, problem_t *problem) {
    arena_t arena = {0};
    view_t view = {.arena = &arena, .problem = problem};
    view.store = store_open_to_read(shard->directory, &(store_options_t){.cache_mb = 1}, problem);
    claim->member = shard->member;
    status_t status = view.store ? ownership_load(&view, &claim->ownership) : problem->status;
    store_close(&view.store);
    arena_free(&arena);
    return status;
}
