#include "actors/replica/peer_sockets.h"

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/client/resolver.h"
#include "proto/client/return_path.h"

enum { QUEUE_LENGTH = 16, LINGER_MS = 100, ADDRESS_CHECK_MS = 100 };

typedef struct {
    endpoint_t endpoint;
    endpoint_t numeric; /* what the socket is connected to */
    void *socket;       /* NULL while the place is free */
    int64_t heard_at_ms, address_checked_at_ms;
    bool is_answering; /* since its address was last checked */
    bool is_readable;
    bool is_refused;       /* the replica runs too old a program */
    position_t refused_at; /* the end of its log */
} peer_socket_t;

struct peer_sockets {
    network_t *network;
    int64_t timeout_ms;
    buffer_t body, frame;
    peer_socket_t all[2 * REPLICAS_MAX];
};

peer_sockets_t *peer_sockets_new(network_t *network, int64_t timeout_ms) {
    peer_sockets_t *self = memory_new(sizeof *self);
    self->network = network;
    self->timeout_ms = timeout_ms;
    return self;
}

void peer_sockets_destroy(peer_sockets_t **self_p) {
    peer_sockets_t *self = *self_p;
    if (!self)
        return;
    for (peer_socket_t *peer = self->all; peer < self->all + COUNT_OF(self->all); peer++) {
        if (peer->socket)
            zsock_set_linger(peer->socket, LINGER_MS);
        network_close(&peer->socket);
    }
    buffer_free(&self->body);
    buffer_free(&self->frame);
    free(self);
    *self_p = NULL;
}

/* Closes the socket if the peer's name now resolves to another address. */
static void check_address(peer_socket_t *peer) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms - peer->address_checked_at_ms < ADDRESS_CHECK_MS)
        return;
    endpoint_t numeric = peer->numeric;
    resolver_track(&peer->endpoint, peer->is_answering, &numeric);
    if (strcmp(numeric.text, peer->numeric.text) != 0)
        network_close(&peer->socket);
    peer->address_checked_at_ms = now_ms;
    peer->is_answering = false;
}

static peer_socket_t *socket_to(peer_sockets_t *self, slice_t endpoint) {
    peer_socket_t *place = NULL;
    for (peer_socket_t *peer = self->all; peer < self->all + COUNT_OF(self->all); peer++) {
        bool is_wanted = peer->socket && slice_is(endpoint, peer->endpoint.text);
        if (is_wanted)
            check_address(peer);
        if (is_wanted && peer->socket)
            return peer;
        place = peer->socket ? place : peer;
    }
    if (!place)
        return NULL;
    *place = (peer_socket_t){.heard_at_ms = clock_steady_ms(),
                             .address_checked_at_ms = clock_steady_ms()};
    if (endpoint_parse(endpoint, &place->endpoint, &(problem_t){0}) == ST_OK &&
        resolver_track(&place->endpoint, false, &place->numeric) == HOST_FOUND)
        place->socket = network_dealer(self->network, &place->numeric);
    if (!place->socket)
        return NULL;
    /* Late shipments do no harm, so the first may wait for the connection. */
    zsock_set_immediate(place->socket, 0);
    zsock_set_sndhwm(place->socket, QUEUE_LENGTH);
    zmq_connect(place->socket, place->numeric.text);
    return place;
}

void peer_sockets_send(peer_sockets_t *self, const replica_t *to, const shipment_t *shipment) {
    static const char no_id[REQUEST_ID_BYTES];
    peer_socket_t *peer = socket_to(self, to->endpoint);
    if (!peer)
        return;
    /* The only error from the primary that an older follower logs is a refused checkpoint. So it is
     * told to fetch one, and its operator sees the refusal. */
    shipment_t reload = {shipment->roster,
                         shipment->from,
                         shipment->to,
                         shipment->sequence,
                         .history.after = peer->refused_at,
                         .reload = RELOAD_BEHIND};
    codec_write(&self->body, &shipment_type, peer->is_refused ? &reload : shipment);
    codec_write(&self->frame, &wire_request_type,
                &(wire_request_t){WIRE_VERSION,
                                  {no_id, sizeof no_id},
                                  MSG_SHIP,
                                  buffer_slice(&self->body),
                                  .member = shipment->roster.member,
                                  .program = program_version});
    zmq_send(peer->socket, self->frame.ptr, self->frame.len, ZMQ_DONTWAIT);
    buffer_clear(&self->body);
    buffer_clear(&self->frame);
}

void peer_sockets_wait(peer_sockets_t *self, int first, int second, int64_t timeout_ms) {
    zmq_pollitem_t items[COUNT_OF(self->all) + 2] = {{.fd = first, .events = ZMQ_POLLIN},
                                                     {.fd = second, .events = ZMQ_POLLIN}};
    peer_socket_t *polled[COUNT_OF(items)] = {0};
    int count = 2;
    for (peer_socket_t *peer = self->all; peer < self->all + COUNT_OF(self->all); peer++) {
        if (peer->socket) {
            polled[count] = peer;
            items[count++] = (zmq_pollitem_t){.socket = peer->socket, .events = ZMQ_POLLIN};
        }
    }
    zmq_poll(items, count, MAX(timeout_ms, 0));
    int64_t now_ms = clock_steady_ms();
    for (int i = 2; i < count; i++) {
        polled[i]->is_readable = items[i].revents != 0;
        if (polled[i]->is_readable)
            polled[i]->heard_at_ms = now_ms;
        else if (now_ms - polled[i]->heard_at_ms > self->timeout_ms)
            network_close(&polled[i]->socket);
    }
}

static bool read_ack(peer_socket_t *peer, uint64_t minimum_program, arena_t *arena,
                     shipment_ack_t *ack) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    wire_reply_t reply;
    peer->is_readable = zmq_msg_recv(&frame, peer->socket, ZMQ_DONTWAIT) >= 0;
    bool is_read = peer->is_readable &&
                   DECODE(arena, wire_reply, arena_copy(arena, frame_bytes(&frame)), &reply) &&
                   reply.status == ST_OK && DECODE(arena, shipment_ack, reply.body, ack);
    zmq_msg_close(&frame);
    if (!is_read)
        return false;
    peer->is_answering = true;
    peer->is_refused = version_or_first(reply.program) < minimum_program;
    peer->refused_at = ack->committed;
    if (peer->is_refused)
        log_rarely(LEVEL_WARNING, "network",
                   "refused the replica at %s, which runs an older shortwire than the deployment's "
                   "version allows. Upgrade it there",
                   peer->endpoint.text);
    return !peer->is_refused;
}

bool peer_sockets_receive(peer_sockets_t *self, uint64_t minimum_program, arena_t *arena,
                          shipment_ack_t *ack) {
    for (peer_socket_t *peer = self->all; peer < self->all + COUNT_OF(self->all); peer++)
        while (peer->socket && peer->is_readable)
            if (read_ack(peer, minimum_program, arena, ack))
                return true;
    return false;
}
