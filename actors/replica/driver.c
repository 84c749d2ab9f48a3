#include "actors/replica/driver.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "actors/replica/checkpoint_download.h"
#include "actors/replica/core/replicator.h"
#include "actors/replica/etcd_writer.h"
#include "actors/replica/peer_sockets.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "storage/replica/batches.h"
#include "storage/replica/quarantine.h"

enum { TICKS = 16, MEASURE_EVERY_MS = 100 }; /* ticks in --failover-ms */

struct driver {
    driver_context_t context;
    const char *role;
    replica_state_t first_state;
    replicator_t *replicator;
    peer_sockets_t *sockets;
    etcd_writer_t *etcd_writer;
    download_t *download;
    reload_cause_t reload_cause;
    disk_state_t disk;
    bool has_staged_while_low; /* an ordinary batch, since the disk was last healthy */

    /* A copy of what is staged on the disk. */
    arena_t staged_arena;
    log_batch_t staged;

    roster_t applied_roster; /* the epoch and version that it last acted on */
    int64_t measured_at_ms, had_enough_at_ms;
    atomic_bool is_primary, is_in_sync, must_leave, has_left;
};

/* The replicator's ports: its access to the real disk, network and etcd. */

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

static bool only_takes_away(const log_batch_t *batch) {
    arena_t arena = {0};
    bool all_do = true;
    for (size_t i = 0; all_do && i < batch->changes.count; i++) {
        change_t change;
        all_do = DECODE(&arena, change, batch->changes.items[i], &change) && change.may_use_reserve;
    }
    arena_free(&arena);
    return all_do;
}

/* A follower that has run low still stages one ordinary batch. Its answer tells the primary, which
 * then sends only takedowns if it cannot do without this replica. Refusing that batch would put the
 * follower out of sync, and the group could then take no takedown either. */
static bool may_stage_in_reserve(driver_t *self, const log_batch_t *next) {
    if (self->disk != DISK_LOW)
        return self->disk == DISK_HEALTHY;
    if (only_takes_away(next))
        return true;
    bool is_first = !self->has_staged_while_low;
    self->has_staged_while_low = true;
    return is_first;
}

/* A change of primary may use the room that --min-free-mb keeps. Otherwise a group whose disks are
 * all that full would be left without a primary, which reads need too. */
static bool may_use_reserve(driver_t *self, const log_batch_t *due, bool was_staged,
                            const log_batch_t *next) {
    if (next->changes.count)
        return begins_epoch(next) || may_stage_in_reserve(self, next);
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

/* Puts a checkpoint in place once it has arrived. */
static void finish_reload(driver_t *self) {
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

/* Running the replicator. */

static int64_t failover_ms(const driver_t *self) {
    return self->context.settings->failover_ms;
}

static void measure(driver_t *self, arena_t *arena, int64_t now_ms) {
    metrics_t *metrics = engine_metrics(self->context.engine);
    group_status_t status = replicator_status(self->replicator, arena, now_ms);
    int64_t in_sync = 0, disk_problems = 0;
    uint64_t lag = 0;
    for (const replica_status_t *each = status.replicas.items;
         each < status.replicas.items + status.replicas.count; each++) {
        in_sync += each->is_up && roster_is_in_sync(&status.roster, each->id);
        disk_problems += each->disk != DISK_HEALTHY;
        lag = MAX(each->lag, lag);
    }
    metric_set(metrics, METRIC_GROUP_EPOCH, (int64_t)status.roster.epoch);
    metric_set(metrics, METRIC_GROUP_REPLICAS, (int64_t)status.roster.replicas.count);
    metric_set(metrics, METRIC_GROUP_IN_SYNC, in_sync);
    metric_set(metrics, METRIC_GROUP_DISK_PROBLEMS, disk_problems);
    metric_set(metrics, METRIC_GROUP_LAG, (int64_t)lag);
    metric_set(metrics, METRIC_GROUP_SEES_ETCD, etcd_writer_sees_etcd(self->etcd_writer));
    engine_keep_log_from(self->context.engine, replicator_needed_index(self->replicator, now_ms));
    self->measured_at_ms = now_ms;
}

static void check_disk(driver_t *self) {
    self->disk = engine_check_disk(self->context.engine);
    self->has_staged_while_low &= self->disk != DISK_HEALTHY;
    replicator_note_disk(self->replicator, self->disk);
}

/* An empty database beside damaged files means that those were set aside at a start. */
static void note_wait_for_copy(driver_t *self) {
    arena_t arena = {0};
    const char *quarantine = quarantine_newest(self->context.identity->directory, &arena);
    if (quarantine && !engine_position(self->context.engine).index) {
        problem_t notice;
        problem_set(&notice, ST_CORRUPT,
                    "this replica was damaged, and waits for a copy from a healthy primary. If no "
                    "replica is healthy, stop it, move the files in %s back in place of its own, "
                    "run `shortwire repair --last-replica` and start it with --recover-epoch",
                    quarantine);
        log_warning(self->role, "%s", notice.detail);
        engine_set_disk_notice(self->context.engine, &notice);
    }
    arena_free(&arena);
}

static void note_being_in_sync(driver_t *self) {
    problem_t problem = {0};
    engine_set_disk_notice(self->context.engine, &problem);
    if (quarantine_trim(self->context.identity->directory, &problem) != ST_OK)
        log_warning(self->role, "%s", problem.detail);
}

static void act_on_roster(driver_t *self, const roster_t *roster) {
    uint64_t id = replicator_id(self->replicator);
    if (!self->is_in_sync && roster_is_in_sync(roster, id))
        note_being_in_sync(self);
    self->applied_roster = (roster_t){.epoch = roster->epoch, .version = roster->version};
    self->is_in_sync = roster_is_in_sync(roster, id);
    client_take_roster(self->context.client, roster);
    const char *own = roster->primary == id            ? "its primary"
                      : self->is_in_sync               ? "in sync"
                      : roster_has_removed(roster, id) ? "removed, so its directory can be deleted"
                      : roster_replica(roster, id)     ? "catching up"
                      : roster->replicas.count < REPLICAS_MAX
                          ? "joining"
                          : "waiting for a place; remove another";
    log_info(self->role,
             "the group %.*s has %zu of %zu in sync in epoch %" PRIu64
             "; this replica is %s, at change %" PRIu64,
             SLICE_ARG(roster->group), roster_count_in_sync(roster), roster->replicas.count,
             roster->epoch, own, engine_position(self->context.engine).index);
}

/* This runs before any acknowledgement or reply is sent, so that a replaced primary has stopped
 * answering reads by then. */
static void publish(driver_t *self, int64_t now_ms) {
    const replicator_t *replicator = self->replicator;
    engine_set_lease(self->context.engine, replicator_lease_ends_ms(replicator, now_ms),
                     replicator_stale_reads_until_ms(replicator));
    engine_note_low_followers(self->context.engine, replicator_needs_low_followers(replicator));
    self->is_primary = replicator_is_primary(replicator) &&
                       (self->is_primary || replicator_lease_ends_ms(replicator, now_ms) > now_ms);
    if (roster_is_newer(replicator_roster(replicator), &self->applied_roster))
        act_on_roster(self, replicator_roster(replicator));
}

static void tick(driver_t *self, bool is_busy) {
    int64_t now_ms = clock_steady_ms();
    if (self->must_leave)
        replicator_leave(self->replicator);
    replicator_tick(self->replicator, now_ms, is_busy);
    publish(self, now_ms);
    self->has_left = self->must_leave && replicator_has_left(self->replicator, now_ms);
}

static void poll_once(driver_t *self, int inbox, int64_t timeout_ms) {
    int64_t longest_ms = failover_ms(self) / TICKS;
    peer_sockets_wait(self->sockets, inbox, etcd_writer_descriptor(self->etcd_writer),
                      MIN(timeout_ms, longest_ms));
    arena_t arena = {0};
    roster_t roster;
    uint64_t minimum = admission_minimum_program(engine_admission(self->context.engine));
    for (shipment_ack_t ack; peer_sockets_receive(self->sockets, minimum, &arena, &ack);
         arena_reset(&arena))
        replicator_take_ack(self->replicator, &ack, clock_steady_ms());
    int64_t now_ms = clock_steady_ms();
    if (etcd_writer_take_news(self->etcd_writer, &arena, &roster))
        replicator_take_etcd_roster(self->replicator, &roster, now_ms);
    if (now_ms - self->measured_at_ms >= MEASURE_EVERY_MS)
        measure(self, &arena, now_ms);
    arena_free(&arena);
}

void driver_wait(driver_t *self, mailbox_t *inbox, int64_t timeout_ms) {
    finish_reload(self);
    tick(self, timeout_ms <= 0);
    poll_once(self, mailbox_descriptor(inbox), timeout_ms);
    check_disk(self);
    tick(self, true);
}

static status_t replicate_batch(void *context, const log_batch_t *batch, problem_t *problem) {
    driver_t *self = context;
    int64_t started_us = clock_steady_us(), give_up_at_ms = started_us / 1000 + failover_ms(self);
    replicator_propose(self->replicator, batch);
    for (tick(self, true); !replicator_is_staged_by_all(self->replicator); tick(self, true)) {
        if (!replicator_is_primary(self->replicator) || clock_steady_ms() >= give_up_at_ms) {
            replicator_abandon(self->replicator);
            return problem_set(problem, ST_UNAVAILABLE,
                               "the %s's replicas did not all confirm the write; try again shortly",
                               self->role);
        }
        poll_once(self, -1, INT64_MAX);
    }
    metric_observe(engine_metrics(self->context.engine), METRIC_REPLICATION_SECONDS,
                   clock_steady_us() - started_us);
    return ST_OK;
}

static status_t finish_write(void *context, bool is_committed, problem_t *problem) {
    driver_t *self = context;
    int64_t now_ms = clock_steady_ms();
    bool may_acknowledge = replicator_finish_write(self->replicator, is_committed, now_ms);
    publish(self, now_ms);
    if (!is_committed)
        return problem->status;
    return may_acknowledge ? ST_OK
                           : problem_set(problem, ST_UNAVAILABLE,
                                         "too few of the %s's replicas have the write", self->role);
}

static status_t take_shipment(call_t *call) {
    driver_t *self = call->state;
    *(shipment_ack_t *)call->reply =
        replicator_receive(self->replicator, call->request, clock_steady_ms());
    publish(self, clock_steady_ms());
    return ST_OK;
}

static status_t take_order(call_t *call) {
    return replicator_order(((driver_t *)call->state)->replicator, call->request, clock_steady_ms(),
                            call->problem);
}

static status_t report_status(call_t *call) {
    *(group_status_t *)call->reply =
        replicator_status(((driver_t *)call->state)->replicator, call->arena, clock_steady_ms());
    return ST_OK;
}

static status_t report_roster(call_t *call) {
    *(roster_t *)call->reply = *replicator_roster(((driver_t *)call->state)->replicator);
    return ST_OK;
}

static bool answer_if_ours(driver_t *self, queued_request_t *queued) {
    engine_t *engine = self->context.engine;
    bool is_primary = replicator_is_primary(self->replicator);
    handler_fn *handle = queued->request.type == MSG_SHIP                         ? take_shipment
                         : queued->request.type == MSG_GROUP_ROSTER               ? report_roster
                         : queued->request.type == MSG_GROUP_ORDER && is_primary  ? take_order
                         : queued->request.type == MSG_GROUP_STATUS && is_primary ? report_status
                                                                                  : NULL;
    if (handle)
        engine_answer(engine, queued, handle, self);
    return handle != NULL;
}

void driver_filter_requests(driver_t *self, queue_t *waiting, queue_t *answered) {
    queue_t writes = {0};
    for (queued_request_t *queued; (queued = queue_pop(waiting));)
        queue_push(answer_if_ours(self, queued) ? answered : &writes, queued);
    int64_t now_ms = clock_steady_ms();
    writes_t state = replicator_writes(self->replicator, now_ms);
    if (state != WRITES_TOO_FEW)
        self->had_enough_at_ms = now_ms;
    if (state == WRITES_TAKEN)
        queue_append(waiting, &writes);
    /* Too few replicas may just mean a restart, so clients are told to retry for a while. */
    for (queued_request_t *queued; (queued = queue_pop(&writes)); queue_push(answered, queued))
        engine_refuse(
            self->context.engine, queued, now_ms - self->had_enough_at_ms < failover_ms(self),
            state == WRITES_TOO_FEW
                ? "takes no writes while fewer than --min-in-sync of its replicas are in sync"
                : "is failing over, or waiting for a replica; try again shortly");
}

bool driver_takes_writes(const driver_t *self) {
    return replicator_writes(self->replicator, clock_steady_ms()) == WRITES_TAKEN;
}

driver_t *driver_new(const driver_context_t *context, const replica_state_t *state,
                     problem_t *problem) {
    const settings_t *settings = context->settings;
    driver_t *self = memory_new(sizeof *self);
    *self = (driver_t){*context, role_name(context->identity->role), .first_state = *state};
    /* What is staged may have been acknowledged, so it must be readable. Damage is the exception,
     * as a damaged replica never leads. */
    status_t status = load_staged(self, problem);
    if (engine_check_disk(context->engine) != DISK_DAMAGED && status != ST_OK) {
        driver_destroy(&self);
        return NULL;
    }
    replicator_ports_t ports = {self,        committed, staged,        store,   history,
                                epoch_start, save,      send_shipment, propose, reload};
    replicator_options_t options = {context->endpoint, context->zone, settings->failover_ms,
                                    (size_t)settings->min_in_sync, random_id()};
    self->replicator = replicator_new(&ports, &options, state, clock_steady_ms());
    self->sockets = peer_sockets_new(context->network, 2 * settings->failover_ms);
    self->etcd_writer =
        etcd_writer_start(settings, context->identity->role, self->first_state.group);
    engine_set_commit_hooks(context->engine, (commit_hooks_t){self, replicate_batch, finish_write});
    note_wait_for_copy(self);
    check_disk(self);
    return self;
}

void driver_destroy(driver_t **self_p) {
    driver_t *self = *self_p;
    if (!self)
        return;
    download_stop(&self->download);
    etcd_writer_stop(&self->etcd_writer);
    peer_sockets_destroy(&self->sockets);
    replicator_destroy(&self->replicator);
    arena_free(&self->staged_arena);
    free(self);
    *self_p = NULL;
}

bool driver_is_primary(const driver_t *self) {
    return self->is_primary;
}

bool driver_is_in_sync(const driver_t *self) {
    return self->is_in_sync;
}

void driver_leave(driver_t *self) {
    self->must_leave = true;
}

bool driver_has_left(const driver_t *self) {
    return self->has_left;
}
