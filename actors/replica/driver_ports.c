/* The replicator's ports: its access to the real disk, network and etcd. */
#include "actors/replica/driver_state.h"

#include <inttypes.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "storage/replica/batches.h"
#include "storage/replica/quarantine.h"

static status_t logged(const driver_t *self, status_t status, const problem_t *problem) {
    if (status != ST_OK)
        log_rarely(LEVEL_ERROR, self->role, "this replica cannot keep up: %s", problem->detail);
    return status;
}

static position_t committed(void *context) {
    return engine_position(((driver_t *)context)->context.engine);
}

static status_t load_staged(driver_t *self, problem_t *problem) {
    arena_reset(&self->staged_arena);
    view_t view = engine_view(self->context.engine, &self->staged_arena, problem);
    status_t status = batches_load_staged(&view, committed(self), &self->staged);
    if (status != ST_OK)
        self->staged = (log_batch_t){0};
    return status;
}

static log_batch_t staged(void *context) {
    const driver_t *self = context;
    return position_equal(self->staged.after, committed(context)) ? self->staged : (log_batch_t){0};
}

static bool begins_epoch(const log_batch_t *batch) {
    return batch->changes.count == 1 && batch->last.epoch > batch->after.epoch;
}

/* A change of primary may use the room that --min-free-mb keeps. Otherwise a group whose disks are
 * all that full would be left without a primary, which reads need too. */
static bool may_use_reserve(const driver_t *self, const log_batch_t *due, bool was_staged,
                            const log_batch_t *next) {
    if (next->changes.count)
        return begins_epoch(next);
    return was_staged || begins_epoch(due) ||
           replicator_roster(self->replicator)->primary == replicator_id(self->replicator);
}

static status_t store(void *context, const log_batch_t *due, bool was_staged,
                      const log_batch_t *next) {
    driver_t *self = context;
    problem_t problem;
    engine_use_reserve(self->context.engine, may_use_reserve(self, due, was_staged, next));
    status_t status = engine_store(self->context.engine, due, was_staged, next, &problem);
    engine_use_reserve(self->context.engine, false);
    engine_note_write(self->context.engine, status, &problem);
    TRY(logged(self, status, &problem));
    arena_reset(&self->staged_arena);
    self->staged = log_batch_copy(&self->staged_arena, next);
    return ST_OK;
}

static status_t history(void *context, arena_t *arena, position_t after, log_batch_t *batch) {
    driver_t *self = context;
    view_t view = engine_view(self->context.engine, arena, &(problem_t){0});
    return batches_read(&view, after, committed(self), batch);
}

static log_batch_t epoch_start(void *context, arena_t *arena, uint64_t epoch) {
    return batches_epoch_start(arena, committed(context), epoch, clock_wall_ms());
}

static status_t save(void *context, const replica_state_t *state) {
    driver_t *self = context;
    problem_t problem;
    if (self->replicator && state->id != replicator_id(self->replicator))
        log_warning(self->role,
                    "%s is %s, so it joins as a new replica. If none that is in sync is left, see "
                    "--recover-epoch",
                    self->context.identity->directory,
                    self->disk == DISK_DAMAGED ? "damaged" : "an old copy of a replica's data");
    return logged(self, replica_state_save(self->context.identity->directory, state, &problem),
                  &problem);
}

static void send_shipment(void *context, const replica_t *to, const shipment_t *shipment) {
    peer_sockets_send(((driver_t *)context)->sockets, to, shipment);
}

static void propose(void *context, const roster_t *known, const roster_t *wanted) {
    etcd_writer_propose(((driver_t *)context)->etcd_writer, known, wanted);
}

static void reload(void *context, uint64_t source, reload_cause_t cause) {
    driver_t *self = context;
    log_rarely(LEVEL_INFO, self->role, "loading a checkpoint from the primary");
    client_take_roster(self->context.client, replicator_roster(self->replicator));
    self->reload_cause = cause;
    self->download = download_start(self->context.client, self->context.identity, source,
                                    engine_actor(self->context.engine)->merge);
}

static status_t install(driver_t *self, arena_t *arena, const char *path, problem_t *problem) {
    const char *directory = self->context.identity->directory, *keep_as = NULL;
    bool is_damaged = self->reload_cause == RELOAD_DAMAGED;
    if (is_damaged) {
        TRY(quarantine_make(directory, clock_wall_ms(), arena, &keep_as, problem));
        keep_as = path_join(arena, keep_as, "db");
    } else if (self->reload_cause == RELOAD_DIVERGED) {
        keep_as = arena_printf(arena, "%s/db.diverged-%" PRId64, directory, clock_wall_ms()).ptr;
    }
    TRY(engine_replace_store(self->context.engine, path, keep_as, problem));
    if (keep_as)
        log_warning(self->role, "this replica had %s; they are kept in %s",
                    is_damaged ? "damaged files" : "changes that its group has not", keep_as);
    return load_staged(self, problem);
}

void ports_finish_reload(driver_t *self) {
    const char *path = NULL;
    if (!self->download || !download_has_ended(self->download, &path))
        return;
    arena_t arena = {0};
    problem_t problem;
    if (path)
        logged(self, install(self, &arena, path, &problem), &problem);
    arena_free(&arena);
    download_stop(&self->download);
    replicator_reloaded(self->replicator, clock_steady_ms());
}

status_t ports_open(driver_t *self, replicator_ports_t *ports, problem_t *problem) {
    *ports = (replicator_ports_t){self,        committed, staged,        store,   history,
                                  epoch_start, save,      send_shipment, propose, reload};
    status_t status = load_staged(self, problem);
    return engine_check_disk(self->context.engine) == DISK_DAMAGED ? ST_OK : status;
}
