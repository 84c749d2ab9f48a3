#include "actors/jobs/rebalancing/slot_move.h"

#include "proto/client/log_follower.h"

typedef struct {
    const slot_move_host_t *host;
    const move_t *move;
    arena_t arena;      /* for one exchange with each shard */
    log_follower_t log; /* the source's: the target has every change up to its position */
    uint64_t deliveries;
} slot_move_t;

static status_t ask_member(const slot_move_host_t *host, arena_t *arena, uint64_t member,
                           exchange_t *exchange) {
    exchange->member = member;
    return host->ask(host->context, arena, exchange);
}

static status_t reach(const slot_move_t *self, move_step_t step) {
    return self->host->reach(self->host->context, step);
}

static status_t deliver(slot_move_t *self, slice_t changes) {
    slot_batch_delivery_t delivery = {self->move->id, self->deliveries + 1, changes};
    TRY(ask_member(self->host, &self->arena, self->move->target,
                   &EXCHANGE(SLOT_BATCH_TAKE, &delivery, NULL)));
    self->deliveries++;
    return ST_OK;
}

/* Takes the follower's next page from the source to the target. */
static status_t transfer_page(slot_move_t *self, log_follower_t *follower, log_page_t *page) {
    arena_reset(&self->arena);
    exchange_t read = log_follower_request(follower, &self->arena, page);
    TRY(ask_member(self->host, &self->arena, self->move->source, &read));
    log_follower_advance(follower, &read);
    return page->changes.len ? deliver(self, page->changes) : ST_OK;
}

/* Goes on until the target has every change through that index of the source's log. */
static status_t catch_up(slot_move_t *self, uint64_t index) {
    for (log_page_t page; self->log.position.index < index;)
        TRY(transfer_page(self, &self->log, &page));
    return ST_OK;
}

static status_t find_end_of_log(slot_move_t *self, position_t *end) {
    exchange_t ping = EXCHANGE(PING, NULL, NULL);
    TRY(ask_member(self->host, &self->arena, self->move->source, &ping));
    *end = ping.position;
    return ST_OK;
}

static status_t catch_up_with_now(slot_move_t *self) {
    position_t end = {0};
    TRY(find_end_of_log(self, &end));
    return catch_up(self, end.index);
}

/* The log is followed between the pages, so that it is not trimmed past the follower. A change that
 * is older than a copied record overwrites it, but the later changes then restore it. */
static status_t copy(slot_move_t *self, slot_batch_kind_t kind) {
    log_follower_t copier = {.copy_message = MSG_SLOT_BATCH_READ,
                             .query = {.move_id = self->move->id, .kind = kind},
                             .is_copying = true};
    for (log_page_t page; copier.is_copying;) {
        TRY(transfer_page(self, &copier, &page));
        TRY(catch_up(self, copier.copy_end.index));
        if (page.changes.len)
            TRY(self->host->pace(self->host->context, page.changes.len));
    }
    return ST_OK;
}

static status_t prepare(slot_move_t *self, const cluster_t *cluster) {
    TRY(ask_member(self->host, &self->arena, self->move->source,
                   &EXCHANGE(SLOTS_ASSIGN, cluster, NULL)));
    TRY(ask_member(self->host, &self->arena, self->move->target,
                   &EXCHANGE(SLOTS_ASSIGN, cluster, NULL)));
    /* An empty delivery goes through once the target has removed any earlier copy. */
    status_t status;
    while ((status = deliver(self, SLICE(""))) == ST_BUSY) {
        arena_reset(&self->arena);
        TRY(self->host->pace(self->host->context, 0));
    }
    TRY(status);
    return find_end_of_log(self, &self->log.position);
}

static status_t run(slot_move_t *self, const cluster_t *cluster) {
    TRY(prepare(self, cluster));
    TRY(reach(self, MOVE_BEGUN));
    TRY(copy(self, SLOT_BATCH_RECORDS));
    TRY(copy(self, SLOT_BATCH_RECEIPTS));
    TRY(reach(self, MOVE_COPIED));
    TRY(catch_up_with_now(self));
    TRY(reach(self, MOVE_CAUGHT_UP));

    /* From here until the target is told, requests for these slots wait at their gateways. */
    exchange_t fence = EXCHANGE(SLOTS_FENCE, &(move_name_t){self->move->id}, NULL);
    TRY(ask_member(self->host, &self->arena, self->move->source, &fence));
    TRY(reach(self, MOVE_FENCED));
    TRY(catch_up(self, fence.position.index));
    TRY(reach(self, MOVE_COMPLETE));
    return slot_move_end(self->host, self->move, true);
}

status_t slot_move_run(const slot_move_host_t *host, const cluster_t *cluster) {
    slot_move_t self = {
        .host = host,
        .move = &cluster->move,
        .log = {.changes_message = MSG_SLOT_BATCH_READ,
                .query = {.move_id = cluster->move.id, .kind = SLOT_BATCH_CHANGES}}};
    status_t status = run(&self, cluster);
    arena_free(&self.arena);
    return status;
}

status_t slot_move_end(const slot_move_host_t *host, const move_t *move, bool is_done) {
    arena_t arena = {0};
    cluster_t cluster;
    status_t status = host->ask(host->context, &arena,
                                &EXCHANGE(MOVE_END, (&(move_end_t){move->id, is_done}), &cluster));
    if (status == ST_OK) {
        if (is_done)
            host->reach(host->context, MOVE_SWITCHED);
        /* Each shard also follows the directory, so this only saves time. The owner hears first. */
        ask_member(host, &arena, is_done ? move->target : move->source,
                   &EXCHANGE(SLOTS_ASSIGN, &cluster, NULL));
        ask_member(host, &arena, is_done ? move->source : move->target,
                   &EXCHANGE(SLOTS_ASSIGN, &cluster, NULL));
    }
    arena_free(&arena);
    return status;
}
