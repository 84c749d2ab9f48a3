#include "proto/client/io_thread.h"

#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/hash_table.h"
#include "proto/base/thread.h"
#include "proto/client/peer.h"

enum {
    MAX_PEERS = 4 * CLUSTER_MAX_MEMBERS,
    LONGEST_SLEEP_MS = 10000,
    OVERSLEPT_MS = 500,
};

struct io_thread {
    network_t *network;
    thread_t *thread;
    atomic_bool is_closed;
    hash_table_t *by_endpoint;
    peer_t *peers[MAX_PEERS];
    size_t peer_count;
    outbox_t wakeups;
    zmq_pollitem_t items[1 + MAX_PEERS * PEER_POLL_ITEMS];
    const zmq_pollitem_t *polled[MAX_PEERS]; /* each peer's items */
};

static peer_t *peer_for(io_thread_t *self, const endpoint_t *endpoint, int64_t now_ms) {
    peer_t *peer = hash_table_get(self->by_endpoint, slice_of(endpoint->text));
    if (peer || self->peer_count == MAX_PEERS)
        return peer;
    peer = peer_new(self->network, endpoint, now_ms);
    hash_table_put(self->by_endpoint, slice_of(endpoint->text), peer);
    self->peers[self->peer_count++] = peer;
    return peer;
}

static void drop_peer(io_thread_t *self, size_t index) {
    hash_table_remove(self->by_endpoint, slice_of(peer_endpoint(self->peers[index])->text));
    peer_destroy(&self->peers[index]);
    self->peers[index] = self->peers[--self->peer_count];
}

static void dispatch_deliveries(io_thread_t *self, int64_t now_ms) {
    queue_t deliveries = {0};
    mailbox_take(thread_mailbox(self->thread), &deliveries);
    for (delivery_t *delivery; (delivery = queue_pop(&deliveries));) {
        bool is_cancel = !delivery->frame.len;
        peer_t *peer = is_cancel
                           ? hash_table_get(self->by_endpoint, slice_of(delivery->endpoint.text))
                           : peer_for(self, &delivery->endpoint, now_ms);
        if (peer && is_cancel)
            peer_fail_all(peer);
        if (peer && !is_cancel)
            peer_accept(peer, delivery, now_ms);
        else
            delivery_finish(delivery, DELIVERY_NOT_SENT);
    }
}

static void poll_once(io_thread_t *self) {
    static const zmq_pollitem_t no_events[PEER_POLL_ITEMS];
    size_t count = 1;
    int64_t now_ms = clock_steady_ms();
    int inbox = mailbox_try_descriptor(thread_mailbox(self->thread));
    int64_t wake_at_ms = now_ms + (inbox < 0 ? MAILBOX_CHECK_MS : LONGEST_SLEEP_MS);
    self->items[0] = (zmq_pollitem_t){.fd = inbox, .events = ZMQ_POLLIN};
    for (size_t i = 0; i < self->peer_count; i++) {
        int64_t due_ms = peer_prepare_poll(self->peers[i], self->items + count);
        /* ZeroMQ aborts if it is given more items than the limit on open files, even empty ones. */
        self->polled[i] = self->items[count].socket ? self->items + count : no_events;
        count += self->items[count].socket ? PEER_POLL_ITEMS : 0;
        if (due_ms < wake_at_ms)
            wake_at_ms = MAX(due_ms, now_ms);
    }
    zmq_poll(self->items, (int)count, wake_at_ms - now_ms);

    now_ms = clock_steady_ms();
    for (size_t i = self->peer_count; i-- > 0;) {
        if (now_ms > wake_at_ms + OVERSLEPT_MS)
            peer_reset_silence(self->peers[i], now_ms);
        peer_serve(self->peers[i], self->polled[i], now_ms);
        if (peer_is_unused(self->peers[i], now_ms))
            drop_peer(self, i);
    }
    if (self->items[0].revents || inbox < 0)
        dispatch_deliveries(self, now_ms);
    for (size_t i = 0; self->is_closed && i < self->peer_count; i++)
        peer_fail_all(self->peers[i]);
    outbox_post(&self->wakeups);
}

static void run(void *context) {
    io_thread_t *self = context;
    while (!thread_should_stop(self->thread))
        poll_once(self);
    while (self->peer_count)
        drop_peer(self, 0);
}

io_thread_t *io_thread_start(network_t *network) {
    io_thread_t *self = memory_new(sizeof *self);
    self->network = network;
    self->by_endpoint = hash_table_new(NULL);
    thread_start(&self->thread, "sw-client-io", run, self);
    return self;
}

void io_thread_close(io_thread_t *self) {
    self->is_closed = true;
    thread_wake(self->thread);
}

void io_thread_stop(io_thread_t **self_p) {
    io_thread_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    hash_table_destroy(&self->by_endpoint);
    free(self);
    *self_p = NULL;
}

void io_thread_deliver(io_thread_t *self, queue_t *deliveries, arena_t *arena) {
    delivery_batch_t batch = {.arena = arena};
    for (queue_item_t *item = deliveries->first; item; item = item->next) {
        ((delivery_t *)item)->batch = &batch;
        batch.remaining++;
    }
    if (!batch.remaining)
        return;
    if (fiber_current()) {
        batch.wakeup = fiber_wakeup();
        batch.wakeups = &self->wakeups;
        fiber_post_later(thread_mailbox(self->thread), deliveries);
        fiber_await(&batch.wakeup, FIBER_FOREVER);
        return;
    }
    sem_init(&batch.done, 0, 0);
    mailbox_post(thread_mailbox(self->thread), deliveries);
    while (sem_wait(&batch.done) != 0)
        continue;
    sem_destroy(&batch.done);
}

void io_thread_cancel(io_thread_t *self, const endpoint_t *endpoint) {
    delivery_t cancel = {.endpoint = *endpoint};
    queue_t one = {0};
    queue_push(&one, &cancel);
    io_thread_deliver(self, &one, NULL);
}
