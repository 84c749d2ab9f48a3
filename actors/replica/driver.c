#include <inttypes.h>

#include "actors/replica/driver_state.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "storage/replica/quarantine.h"

enum { TICKS = 16, MEASURE_EVERY_MS = 100 }; /* ticks in --failover-ms */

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
    ports_finish_reload(self);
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
    replicator_ports_t ports;
    if (ports_open(self, &ports, problem) != ST_OK) {
        driver_destroy(&self);
        return NULL;
    }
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
