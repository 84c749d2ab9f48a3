/* Passing requests on to the regions that decide them. */
#include "proto/base/clock.h"
#include "proto/client/client_state.h"

enum {
    /* A region that does not know another yet reaches it through home, which takes two hops. After
       that only writes are retried, because the region's number may be in the middle of a handover.
     */
    IMMEDIATE_HOPS = 2,
    PAUSE_MS = 50,
    READ_TIMEOUT_MS = 700,
};

typedef struct {
    client_t *client;
    arena_t *arena;
    exchange_t *exchanges;
    bool *is_due;
    size_t count;
    int64_t give_up_at_ms;
} forwarding_t;

static bool is_write(const exchange_t *exchange) {
    return message_of(exchange->type)->queue == QUEUE_WRITE;
}

static bool is_bound_for(const forwarding_t *self, size_t index, unsigned region) {
    return self->is_due[index] && self->exchanges[index].elsewhere == region + 1;
}

static void ask_region(const forwarding_t *self, unsigned region, exchange_t *sent, size_t count) {
    int64_t now_ms = clock_steady_ms(), soon_ms = now_ms + READ_TIMEOUT_MS;
    soon_ms = MIN(soon_ms, self->give_up_at_ms);
    int64_t until_ms = soon_ms;
    for (size_t i = 0; i < count; i++)
        until_ms = is_write(&sent[i]) ? self->give_up_at_ms : until_ms;
    client_t *peer = client_of_region(self->client, region);
    bool is_known = peer && client_await_first_cluster(peer, soon_ms - now_ms);
    now_ms = clock_steady_ms();
    if (is_known && now_ms < until_ms) {
        client_ask_here(peer, self->arena, sent, count, until_ms - now_ms);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        sent[i].elsewhere = 0;
        problem_set(&sent[i].problem, ST_UNAVAILABLE,
                    peer ? "it has not answered in time" : "it is gone, or has not been found yet");
    }
}

static void note_return(exchange_t *exchange, unsigned region) {
    status_t status = exchange->problem.status;
    exchange->elsewhere = region + 1;
    exchange->returned_at_ms = clock_steady_ms();
    /* A proxy whose backend is down looks the same as a wrong secret. */
    if (status == ST_WRONG_SECRET)
        problem_set(&exchange->problem, status,
                    "it closes every connection, or has another --secret-file");
    if (status == ST_UNAVAILABLE || status == ST_TIMEOUT || status == ST_WRONG_SECRET)
        problem_set(&exchange->problem, ST_UNAVAILABLE,
                    "region %u decides this, and is unreachable from here: %s", region,
                    exchange->problem.detail);
}

static void forward_to(forwarding_t *self, unsigned region) {
    exchange_list_t sent = {0};
    for (size_t i = 0; i < self->count; i++)
        if (is_bound_for(self, i, region))
            LIST_ADD(self->arena, sent) = self->exchanges[i];
    if (sent.count)
        ask_region(self, region, sent.items, sent.count);
    for (size_t i = 0, taken = 0; taken < sent.count; i++) {
        if (!is_bound_for(self, i, region))
            continue;
        self->exchanges[i] = sent.items[taken++];
        self->is_due[i] = self->exchanges[i].elsewhere != 0;
        if (!self->is_due[i] && region != client_region_ownership(self->client).own)
            note_return(&self->exchanges[i], region);
    }
}

static bool has_more(forwarding_t *self, unsigned hops) {
    bool is_any_due = false;
    for (size_t i = 0; i < self->count; i++) {
        self->is_due[i] &= hops < IMMEDIATE_HOPS || is_write(&self->exchanges[i]);
        is_any_due |= self->is_due[i];
    }
    if (!is_any_due || hops < IMMEDIATE_HOPS)
        return is_any_due;
    /* A try that ran out of time would leave it in doubt whether the write was made. */
    if (clock_steady_ms() + READ_TIMEOUT_MS >= self->give_up_at_ms)
        return false;
    clock_sleep_ms(PAUSE_MS);
    return true;
}

void forward_all(client_t *client, arena_t *arena, exchange_t *exchanges, size_t count,
                 int64_t give_up_at_ms) {
    forwarding_t self = {client, arena, exchanges, NULL, count, give_up_at_ms};
    for (size_t i = 0; i < count; i++) {
        if (exchanges[i].elsewhere && !exchanges[i].member) {
            self.is_due = self.is_due ? self.is_due : ARENA_ARRAY(arena, bool, count);
            self.is_due[i] = true;
        }
    }
    for (unsigned hops = 0; self.is_due && has_more(&self, hops); hops++)
        for (unsigned region = 0; region < REGION_COUNT; region++)
            forward_to(&self, region);
}
