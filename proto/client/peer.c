#include "proto/client/peer.h"

#include <inttypes.h>

#include "proto/base/hash_table.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/client/resolver.h"
#include "proto/client/return_path.h"
#include "proto/wire/messages.h"

enum {
    PING_AFTER_MS = 1000,
    DOWN_AFTER_MS = 3000,
    REBUILD_AFTER_MS = 50,
    LOOKUP_CHECK_MS = 2,
    ADDRESS_CHECK_MS = 250,
    UNUSED_AFTER_MS = 5 * 60 * 1000,
    /* A peer that dies during a handshake also fails it, but only a wrong secret fails repeatedly.
     */
    WRONG_SECRET_AFTER_FAILURES = 5,
    RECEIVE_BURST = 512,
};

typedef enum { CONNECTING, UP, DOWN } connection_state_t;

struct peer {
    network_t *network;
    endpoint_t endpoint;
    endpoint_t numeric; /* what the socket is connected to */
    void *socket;       /* NULL until it is rebuilt */
    void *monitor;      /* NULL for inproc, which is always up */
    connection_state_t health;
    unsigned failed_handshakes;

    queue_t unsent;
    hash_table_t *unanswered; /* by request id */

    int64_t rebuild_at_ms;
    int64_t check_address_at_ms; /* never, unless its host is a name */
    int64_t expire_at_ms;        /* no delivery gives up before this */
    int64_t silent_since_ms;     /* the first send since it was last heard; 0 if none */
    bool was_pinged;
    int64_t used_at_ms;
};

static void close_socket(peer_t *self) {
    /* The monitor goes first, or ZeroMQ's I/O thread could block on an event that nobody reads. */
    if (self->monitor)
        zmq_socket_monitor(self->socket, NULL, 0);
    network_close(&self->monitor);
    network_close(&self->socket);
}

static delivery_outcome_t unsent_outcome(const peer_t *self) {
    return self->failed_handshakes >= WRONG_SECRET_AFTER_FAILURES ? DELIVERY_WRONG_SECRET
                                                                  : DELIVERY_NOT_SENT;
}

void peer_fail_all(peer_t *self) {
    for (delivery_t *delivery; (delivery = queue_pop(&self->unsent));)
        delivery_finish(delivery, unsent_outcome(self));
    for (delivery_t *delivery = hash_table_first(self->unanswered, NULL); delivery;
         delivery = hash_table_next(self->unanswered, NULL))
        delivery_finish(delivery, DELIVERY_LOST);
    hash_table_clear(self->unanswered);
}

static void mark_down(peer_t *self, const char *why) {
    if (self->health == UP)
        log_warning("network", "%s is unreachable: %s", self->endpoint.text, why);
    self->health = DOWN;
    self->silent_since_ms = 0;
    peer_fail_all(self);
}

/* The socket is replaced, because the old one may hold stale requests or, after a protocol error,
 * may never connect again. */
static void reconnect(peer_t *self, const char *why, int64_t now_ms) {
    mark_down(self, why);
    close_socket(self);
    self->rebuild_at_ms = now_ms + REBUILD_AFTER_MS;
}

static bool start_monitor(peer_t *self) {
    char address[48];
    snprintf(address, sizeof address, "inproc://monitor-%" PRIx64, random_id());
    self->monitor = network_socket(ZMQ_PAIR);
    return self->monitor &&
           zmq_socket_monitor(self->socket, address,
                              ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_CONNECT_RETRIED |
                                  ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                                  ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                                  ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) == 0 &&
           zmq_connect(self->monitor, address) == 0;
}

static void open_socket(peer_t *self, int64_t now_ms) {
    host_state_t host = resolver_track(&self->endpoint, false, &self->numeric);
    if (host == HOST_PENDING) {
        self->rebuild_at_ms = now_ms + (self->health == DOWN ? REBUILD_AFTER_MS : LOOKUP_CHECK_MS);
        return;
    }
    bool is_tcp = endpoint_is_tcp(&self->endpoint);
    self->socket = host == HOST_FOUND ? network_dealer(self->network, &self->numeric) : NULL;
    if (!self->socket || (is_tcp && !start_monitor(self))) {
        reconnect(self, "no socket could be opened", now_ms);
        return;
    }
    if (is_tcp)
        self->silent_since_ms = self->health == CONNECTING ? now_ms : 0;
    else
        self->health = UP;
    zmq_connect(self->socket, self->numeric.text);
}

static void check_address(peer_t *self, int64_t now_ms) {
    endpoint_t numeric = self->numeric;
    self->check_address_at_ms = now_ms + ADDRESS_CHECK_MS;
    resolver_track(&self->endpoint, self->health == UP, &numeric);
    if (strcmp(numeric.text, self->numeric.text) != 0)
        reconnect(self, "its name has another address now", now_ms);
}

static void handle_event(peer_t *self, uint16_t event, uint32_t value, int64_t now_ms) {
    if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        if (self->health == DOWN)
            log_info("network", "%s is reachable", self->endpoint.text);
        self->health = UP;
        self->failed_handshakes = 0;
        self->silent_since_ms = 0;
    } else if (event == ZMQ_EVENT_CONNECT_RETRIED) {
        self->failed_handshakes = 0;
        mark_down(self, "it takes no connections");
    } else {
        bool was_refused = event != ZMQ_EVENT_DISCONNECTED &&
                           (event != ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL || value == EPIPE);
        self->failed_handshakes += was_refused;
        reconnect(self, "the connection was closed", now_ms);
    }
}

static void read_events(peer_t *self, int64_t now_ms) {
    char bytes[6];
    while (self->monitor &&
           zmq_recv(self->monitor, bytes, sizeof bytes, ZMQ_DONTWAIT) == sizeof bytes) {
        uint16_t event;
        uint32_t value;
        memcpy(&event, bytes, sizeof event);
        memcpy(&value, bytes + sizeof event, sizeof value);
        /* The event's second frame is the address. */
        zmq_recv(self->monitor, bytes, sizeof bytes, ZMQ_DONTWAIT);
        handle_event(self, event, value, now_ms);
    }
}

static void take_reply(peer_t *self, slice_t frame) {
    arena_t unused = {0}; /* an envelope has no lists */
    wire_reply_t reply;
    delivery_t *delivery = DECODE(&unused, wire_reply, frame, &reply)
                               ? hash_table_get(self->unanswered, reply.id)
                               : NULL;
    if (!delivery)
        return;
    hash_table_remove(self->unanswered, reply.id);
    arena_t *arena = delivery->batch->arena;
    reply.id = delivery->id;
    reply.body = arena_copy(arena, reply.body);
    reply.detail = arena_copy(arena, reply.detail);
    reply.field = arena_copy(arena, reply.field);
    delivery->reply = reply;
    delivery_finish(delivery, DELIVERY_ANSWERED);
}

static void read_replies(peer_t *self) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    for (int i = 0; i < RECEIVE_BURST && zmq_msg_recv(&frame, self->socket, ZMQ_DONTWAIT) >= 0;
         i++) {
        self->silent_since_ms = 0;
        take_reply(self, frame_bytes(&frame));
    }
    zmq_msg_close(&frame);
}

static bool send_frame(peer_t *self, slice_t frame, int64_t now_ms) {
    if (zmq_send(self->socket, frame.ptr, frame.len, ZMQ_DONTWAIT) < 0)
        return false;
    if (self->monitor && !self->silent_since_ms) {
        self->silent_since_ms = now_ms;
        self->was_pinged = false;
    }
    return true;
}

static void send_unsent(peer_t *self, int64_t now_ms) {
    while (self->health == UP && self->unsent.first &&
           send_frame(self, ((delivery_t *)self->unsent.first)->frame, now_ms)) {
        delivery_t *delivery = queue_pop(&self->unsent);
        hash_table_put(self->unanswered, delivery->id, delivery);
    }
}

/* A slow write also looks like silence, so the peer gets a ping, which it answers at once. */
static void check_silence(peer_t *self, int64_t now_ms) {
    int64_t silence_ms = self->silent_since_ms ? now_ms - self->silent_since_ms : 0;
    if (silence_ms >= DOWN_AFTER_MS) {
        reconnect(self, "it has stopped answering", now_ms);
    } else if (silence_ms >= PING_AFTER_MS && !self->was_pinged && self->socket) {
        static const char no_id[REQUEST_ID_BYTES];
        arena_t arena = {0};
        wire_request_t ping = {
            .version = WIRE_VERSION, .id = {no_id, sizeof no_id}, .type = MSG_PING};
        send_frame(self, ENCODE(&arena, wire_request, &ping), now_ms);
        self->was_pinged = true;
        arena_free(&arena);
    }
}

static bool still_in_time(peer_t *self, const delivery_t *delivery, int64_t now_ms) {
    if (delivery->give_up_at_ms > now_ms && delivery->give_up_at_ms < self->expire_at_ms)
        self->expire_at_ms = delivery->give_up_at_ms;
    return delivery->give_up_at_ms > now_ms;
}

static void expire(peer_t *self, int64_t now_ms) {
    self->expire_at_ms = INT64_MAX;
    queue_t kept = {0};
    delivery_t *delivery;
    while ((delivery = queue_pop(&self->unsent))) {
        if (still_in_time(self, delivery, now_ms))
            queue_push(&kept, delivery);
        else
            delivery_finish(delivery, DELIVERY_NOT_SENT);
    }
    self->unsent = kept;

    queue_t late = {0};
    for (delivery = hash_table_first(self->unanswered, NULL); delivery;
         delivery = hash_table_next(self->unanswered, NULL))
        if (!still_in_time(self, delivery, now_ms))
            queue_push(&late, delivery);
    while ((delivery = queue_pop(&late))) {
        hash_table_remove(self->unanswered, delivery->id);
        delivery_finish(delivery, DELIVERY_TIMED_OUT);
    }
}

peer_t *peer_new(network_t *network, const endpoint_t *endpoint, int64_t now_ms) {
    peer_t *self = memory_new(sizeof *self);
    self->network = network;
    self->endpoint = *endpoint;
    self->unanswered = hash_table_new(NULL);
    self->expire_at_ms = INT64_MAX;
    bool is_tcp = endpoint_is_tcp(endpoint);
    self->check_address_at_ms =
        is_tcp && host_is_name(endpoint_host(endpoint)) ? now_ms : INT64_MAX;
    /* A first lookup that hangs counts as silence. */
    self->silent_since_ms = is_tcp ? now_ms : 0;
    open_socket(self, now_ms);
    return self;
}

void peer_destroy(peer_t **self_p) {
    peer_t *self = *self_p;
    if (!self)
        return;
    peer_fail_all(self);
    close_socket(self);
    hash_table_destroy(&self->unanswered);
    free(self);
    *self_p = NULL;
}

const endpoint_t *peer_endpoint(const peer_t *self) {
    return &self->endpoint;
}

void peer_accept(peer_t *self, delivery_t *delivery, int64_t now_ms) {
    self->used_at_ms = now_ms;
    if (self->health == DOWN || !still_in_time(self, delivery, now_ms)) {
        delivery_finish(delivery, unsent_outcome(self));
        return;
    }
    queue_push(&self->unsent, delivery);
    send_unsent(self, now_ms);
}

int64_t peer_prepare_poll(peer_t *self, zmq_pollitem_t *items) {
    short events = self->health == UP && self->unsent.first ? ZMQ_POLLIN | ZMQ_POLLOUT : ZMQ_POLLIN;
    items[0] = items[1] = (zmq_pollitem_t){.fd = -1};
    if (!self->socket)
        return MIN(self->rebuild_at_ms, self->expire_at_ms);
    items[0] = (zmq_pollitem_t){.socket = self->socket, .events = events};
    if (self->monitor)
        items[1] = (zmq_pollitem_t){.socket = self->monitor, .events = ZMQ_POLLIN};
    int64_t check_at_ms =
        self->silent_since_ms + (self->was_pinged ? DOWN_AFTER_MS : PING_AFTER_MS);
    int64_t due_ms = MIN(self->expire_at_ms, self->check_address_at_ms);
    return self->silent_since_ms ? MIN(due_ms, check_at_ms) : due_ms;
}

void peer_serve(peer_t *self, const zmq_pollitem_t *items, int64_t now_ms) {
    if (items[0].revents & ZMQ_POLLIN)
        read_replies(self);
    if (items[1].revents)
        read_events(self, now_ms);
    if (now_ms >= self->expire_at_ms)
        expire(self, now_ms);
    send_unsent(self, now_ms);
    check_silence(self, now_ms);
    if (self->socket && now_ms >= self->check_address_at_ms)
        check_address(self, now_ms);
    if (!self->socket && now_ms >= self->rebuild_at_ms)
        open_socket(self, now_ms);
}

void peer_reset_silence(peer_t *self, int64_t now_ms) {
    if (self->silent_since_ms)
        self->silent_since_ms = now_ms;
    self->was_pinged = false;
}

bool peer_is_unused(const peer_t *self, int64_t now_ms) {
    return now_ms - self->used_at_ms > UNUSED_AFTER_MS;
}
