/* The replicator's ways to the disk and the network. */
#include "actors/replica/ports.h"

#include <inttypes.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "storage/replica/batches.h"

static status_t logged(const driver_t *self, status_t status, const problem_t *problem) {
    if (status != ST_OK)
        log_rarely(LEVEL_ERROR, self->role, "this replica cannot keep up: %s", problem->detail);
    return status;
}

static position_t committed(void *context) {
    return engine_position(((driver_t *)context)->parts.engine);
}

static status_t load_staged(driver_t *self, problem_t *problem) {
    arena_reset(&self->staged_arena);
    view_t view = engine_view(self->parts.engine, &self->staged_arena, problem);
    status_t status = batches_load_staged(&view, committed(self), &self->staged);
    if (status != ST_OK)
        self->staged = (log_batch_t){0};
    return status;
}

static log_batch_t staged(void *context) {
    const driver_t *self = context;
    return position_equal(self->staged.after, committed(context)) ? self->staged : (log_batch_t){0};
}

static status_t store(void *context, const log_batch_t *due, bool was_staged,
                      const log_batch_t *next) {
    driver_t *self = context;
    problem_t problem;
    TRY(logged(self, engine_store(self->parts.engine, due, was_staged, next, &problem), &problem));
    arena_reset(&self->staged_arena);
    self->staged = log_batch_copy(&self->staged_arena, next);
    return ST_OK;
}

static status_t history(void *context, arena_t *arena, position_t after, log_batch_t *batch) {
    driver_t *self = context;
    view_t view = engine_view(self->parts.engine, arena, &(problem_t){0});
    return batches_read(&view, after, committed(self), batch);
}

static log_batch_t marker(void *context, arena_t *arena, uint64_t epoch) {
    return batches_marker(arena, committed(context), epoch, clock_wall_ms());
}

static status_t save(void *context, const standing_t *standing) {
    driver_t *self = context;
    problem_t problem;
    if (self->replicator && standing->id != replicator_id(self->replicator))
        log_warning(self->role, "%s is an old copy of a replica's data, so it joins as a new one",
                    self->parts.identity->directory);
    return logged(self, standing_save(self->parts.identity->directory, standing, &problem),
                  &problem);
}

static void send_shipment(void *context, const replica_t *to, const shipment_t *shipment) {
    lines_send(((driver_t *)context)->lines, to, shipment);
}

static void propose(void *context, const roster_t *known, const roster_t *wanted) {
    registrar_propose(((driver_t *)context)->registrar, known, wanted);
}

static void reload(void *context, uint64_t source, reload_cause_t cause) {
    driver_t *self = context;
    log_info(self->role, "loading a checkpoint from the primary");
    client_take_roster(self->parts.client, replicator_roster(self->replicator));
    self->reload_cause = cause;
    self->download = download_start(self->parts.client, self->parts.identity, source);
}

static status_t install(driver_t *self, arena_t *arena, const char *path, problem_t *problem) {
    const char *keep_as = self->reload_cause == RELOAD_DIVERGED
                              ? arena_printf(arena, "%s/db.diverged-%" PRId64,
                                             self->parts.identity->directory, clock_wall_ms())
                                    .ptr
                              : NULL;
    TRY(engine_replace_store(self->parts.engine, path, keep_as, problem));
    if (keep_as)
        log_warning(self->role,
                    "this replica had changes that its group has not; they are kept in %s",
                    keep_as);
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
    *ports = (replicator_ports_t){self,   committed, staged,        store,   history,
                                  marker, save,      send_shipment, propose, reload};
    return load_staged(self, problem);
}
