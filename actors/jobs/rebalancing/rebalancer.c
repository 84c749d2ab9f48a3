/* The job that keeps the slots evenly spread over the shards. The directory's record says how far a
 * move is, so a rebalancer that starts finds an unfinished one there and rolls it back. */
#include <inttypes.h>

#include "actors/jobs/job.h"
#include "actors/jobs/rebalancing/slot_move.h"
#include "proto/base/log.h"
#include "proto/model/cluster/balance.h"

enum {
    ASK_MS = 10000,
    /* Gateways wait 2 s by default, so a move that sticks behind its fence is given up sooner. */
    FENCED_ASK_MS = 1000,
    PING_MS = 500,
    CHECK_MS = 200,
    WAIT_MS = 20,
    LONGEST_WAIT_MS = 10 * 60 * 1000,
    LONGEST_BACK_OFF_MS = 5000,
};

#define AS_TEXT(name, text) (text),
static const char *const step_texts[] = {MOVE_STEPS(AS_TEXT)};

typedef struct {
    job_t *job;
    problem_t problem;
    int64_t back_off_ms;

    /* Of the move that is under way. */
    move_t move;
    bool is_fencing;
    int64_t waited_ms;
    int64_t paced_until_us;
} rebalancer_t;

static status_t ask(void *context, arena_t *arena, exchange_t *exchange) {
    rebalancer_t *self = context;
    bool is_urgent = self->is_fencing && exchange->type != MSG_MOVE_END;
    return client_ask(self->job->host->client, arena, exchange, is_urgent ? FENCED_ASK_MS : ASK_MS,
                      &self->problem);
}

static status_t rest(rebalancer_t *self, int64_t duration_ms) {
    return job_pause(self->job, duration_ms)
               ? ST_OK
               : problem_set(&self->problem, ST_UNAVAILABLE, "the directory is stopping");
}

static status_t wait_a_little(rebalancer_t *self) {
    self->waited_ms += WAIT_MS;
    return self->waited_ms < LONGEST_WAIT_MS
               ? rest(self, WAIT_MS)
               : problem_set(&self->problem, ST_TIMEOUT, "it has waited too long");
}

static status_t pace(void *context, size_t bytes) {
    rebalancer_t *self = context;
    if (!bytes)
        return wait_a_little(self);
    /* Time that the copying took counts towards the pause, but none is saved up. */
    int64_t now_us = clock_steady_us();
    self->paced_until_us +=
        (int64_t)bytes * 1000000 / (self->job->host->settings->move_kb_per_s * 1024);
    self->paced_until_us = MAX(self->paced_until_us, now_us);
    return rest(self, (self->paced_until_us - now_us) / 1000);
}

static bool is_held(rebalancer_t *self) {
    arena_t arena = {0};
    cluster_t cluster = client_cluster(self->job->host->client, &arena);
    bool is_held = cluster_holds_moves(&cluster, clock_wall_ms());
    arena_free(&arena);
    return is_held;
}

static status_t reach(void *context, move_step_t step) {
    rebalancer_t *self = context;
    int64_t pause_ms = self->job->host->settings->move_pause_ms;
    log_write(pause_ms ? LEVEL_INFO : LEVEL_DEBUG, "rebalancer", "move %" PRIu64 ": %s",
              self->move.id, step_texts[step]);
    self->is_fencing = step >= MOVE_CAUGHT_UP;
    while (step == MOVE_COPIED && is_held(self))
        TRY(wait_a_little(self));
    return rest(self, pause_ms);
}

static slot_move_host_t host_of(rebalancer_t *self) {
    return (slot_move_host_t){self, ask, pace, reach};
}

/* Returns how long to pause. */
static int64_t make_move(rebalancer_t *self, arena_t *arena, const move_t *wanted) {
    cluster_t cluster;
    self->is_fencing = false;
    if (ask(self, arena, &EXCHANGE(MOVE_BEGIN, wanted, &cluster)) != ST_OK)
        return CHECK_MS;
    self->move = cluster.move;
    self->waited_ms = 0;
    self->paced_until_us = clock_steady_us();
    slot_move_host_t host = host_of(self);
    slot_set_t slots = slot_set_of_bytes(wanted->slots);
    if (slot_move_run(&host, &cluster) == ST_OK) {
        log_info("rebalancer", "moved %u slots from shard %016" PRIx64 " to %016" PRIx64,
                 slot_set_count(&slots), wanted->source, wanted->target);
        self->back_off_ms = 0;
        return 0;
    }
    log_warning("rebalancer", "move %" PRIu64 " is rolled back, and will be tried again: %s",
                self->move.id, self->problem.detail);
    slot_move_end(&host, &self->move, false);
    self->back_off_ms = self->back_off_ms < LONGEST_BACK_OFF_MS / 2
                            ? 2 * self->back_off_ms + CHECK_MS
                            : LONGEST_BACK_OFF_MS;
    return self->back_off_ms;
}

/* Returns the shards that answer. A drained shard stays listed for as long as it runs, and is
 * retired here once it has been stopped. */
static u64_list_t ping_shards(rebalancer_t *self, arena_t *arena, const cluster_t *cluster) {
    exchange_list_t pings = {0};
    for (size_t i = 0; i < cluster->members.count; i++)
        if (cluster->members.items[i].role == ROLE_SHARD)
            LIST_ADD(arena, pings) = (exchange_t){MSG_PING, .member = cluster->members.items[i].id};
    client_ask_all(self->job->host->client, arena, pings.items, pings.count, PING_MS);
    u64_list_t up = {0};
    for (size_t i = 0; i < pings.count; i++) {
        status_t status = pings.items[i].problem.status;
        uint64_t id = pings.items[i].member;
        if (status == ST_OK)
            LIST_ADD(arena, up) = id;
        else if (status != ST_TIMEOUT && cluster_is_drained(cluster, cluster_member(cluster, id)) &&
                 ask(self, arena, &EXCHANGE(SHARD_RETIRE, &(member_name_t){id}, NULL)) == ST_OK)
            log_info("rebalancer", "the drained shard %016" PRIx64 " has left for good", id);
    }
    return up;
}

static bool has_work(const cluster_t *cluster) {
    for (size_t i = 0; i < cluster->members.count; i++)
        if (cluster->members.items[i].is_draining)
            return true;
    return cluster->move.id || balance_slots_to_move(cluster);
}

static int64_t rebalance(job_t *job, arena_t *arena) {
    rebalancer_t *self = job->state;
    self->job = job;
    /* The client's copy may not show the last move's end yet. */
    cluster_t cluster;
    if (ask(self, arena, &EXCHANGE(CLUSTER_WATCH, NULL, &cluster)) != ST_OK)
        return CHECK_MS;
    if (!has_work(&cluster))
        return JOB_AWAIT_CLUSTER;
    if (cluster.move.id) {
        log_warning("rebalancer", "move %" PRIu64 " was left unfinished, and is rolled back",
                    cluster.move.id);
        slot_move_host_t host = host_of(self);
        return slot_move_end(&host, &cluster.move, false) == ST_OK ? 0 : CHECK_MS;
    }
    move_t move;
    if (cluster_holds_moves(&cluster, clock_wall_ms()) ||
        !balance_next_move(&cluster, ping_shards(self, arena, &cluster), arena, &move))
        return CHECK_MS;
    return make_move(self, arena, &move);
}

const job_code_t rebalancer_job = {sizeof(rebalancer_t), .step = rebalance};
