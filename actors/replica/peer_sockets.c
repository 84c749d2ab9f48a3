#include "actors/replica/peer_sockets.h"

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/client/frames.h"
#include "proto/client/resolver.h"

enum { QUEUE_LENGTH = 16, FAREWELL_MS = 100, ADDRESS_CHECK_MS = 100 };

typedef struct {
    endpoint_t endpoint;
    endpoint_t numeric; /* what the socket is connected to */
    void *socket;       /* NULL while the place is free */
    int64_t heard_at_ms, address_checked_at_ms;
    bool is_answering; /* since its address was last checked */
    bool is_readable;
    bool is_refused;       /* the replica runs too old a program */
    position_t refused_at; /* the end of its log */
} line_t;

struct lines {
    network_t *network;
    int64_t timeout_ms;
    buffer_t body, frame;
    line_t all[2 * REPLICAS_MAX];
};

lines_t *lines_new(network_t *network, int64_t timeout_ms) {
    lines_t *self = memory_new(sizeof *self);
    self->network = network;
    self->timeout_ms = timeout_ms;
    return self;
}

void lines_destroy(lines_t **self_p) {
    lines_t *self = *self_p;
    if (!self)
        return;
    for (line_t *line = self->all; line < self->all + COUNT_OF(self->all); line++) {
        if (line->socket)
            zsock_set_linger(line->socket, FAREWELL_MS);
        network_close(&line->socket);
    }
    buffer_free(&self->body);
    buffer_free(&self->frame);
    free(self);
    *self_p = NULL;
}

/* Closes the line if its name has come to stand for another address. */
static void check_address(line_t *line) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms - line->address_checked_at_ms < ADDRESS_CHECK_MS)
        return;
    endpoint_t numeric = line->numeric;
    resolver_track(&line->endpoint, line->is_answering, &numeric);
    if (strcmp(numeric.text, line->numeric.text) != 0)
        network_close(&line->socket);
    line->address_checked_at_ms = now_ms;
    line->is_answering = false;
}

static line_t *line_to(lines_t *self, slice_t endpoint) {
    line_t *place = NULL;
    for (line_t *line = self->all; line < self->all + COUNT_OF(self->all); line++) {
        bool is_wanted = line->socket && slice_is(endpoint, line->endpoint.text);
        if (is_wanted)
            check_address(line);
        if (is_wanted && line->socket)
            return line;
        place = line->socket ? place : line;
    }
    if (!place)
        return NULL;
    *place = (line_t){.heard_at_ms = clock_steady_ms(), .address_checked_at_ms = clock_steady_ms()};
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

void lines_send(lines_t *self, const replica_t *to, const shipment_t *shipment) {
    static const char no_id[REQUEST_ID_BYTES];
    line_t *line = line_to(self, to->endpoint);
    if (!line)
        return;
    /* An older follower shows its operator no word from the primary, except why it cannot have a
     * checkpoint. So it is told to fetch one, and that request gets the refusal. */
    shipment_t reload = {shipment->roster,
                         shipment->from,
                         shipment->to,
                         shipment->sequence,
                         .history.after = line->refused_at,
                         .reload = RELOAD_BEHIND};
    codec_write(&self->body, &shipment_type, line->is_refused ? &reload : shipment);
    codec_write(&self->frame, &wire_request_type,
                &(wire_request_t){WIRE_VERSION,
                                  {no_id, sizeof no_id},
                                  MSG_SHIP,
                                  buffer_slice(&self->body),
                                  .member = shipment->roster.member,
                                  .program = program_version});
    zmq_send(line->socket, self->frame.ptr, self->frame.len, ZMQ_DONTWAIT);
    buffer_clear(&self->body);
    buffer_clear(&self->frame);
}

void lines_wait(lines_t *self, int first, int second, int64_t timeout_ms) {
    zmq_pollitem_t items[COUNT_OF(self->all) + 2] = {{.fd = first, .events = ZMQ_POLLIN},
                                                     {.fd = second, .events = ZMQ_POLLIN}};
    line_t *polled[COUNT_OF(items)] = {0};
    int count = 2;
    for (line_t *line = self->all; line < self->all + COUNT_OF(self->all); line++) {
        if (line->socket) {
            polled[count] = line;
            items[count++] = (zmq_pollitem_t){.socket = line->socket, .events = ZMQ_POLLIN};
        }
    }
    zmq_poll(items, count, timeout_ms > 0 ? timeout_ms : 0);
    int64_t now_ms = clock_steady_ms();
    for (int i = 2; i < count; i++) {
        polled[i]->is_readable = items[i].revents != 0;
        if (polled[i]->is_readable)
            polled[i]->heard_at_ms = now_ms;
        else if (now_ms - polled[i]->heard_at_ms > self->timeout_ms)
            network_close(&polled[i]->socket);
    }
}

static bool read_receipt(line_t *line, uint64_t minimum_program, arena_t *arena,
                         shipment_receipt_t *receipt) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    wire_reply_t reply;
    line->is_readable = zmq_msg_recv(&frame, line->socket, ZMQ_DONTWAIT) >= 0;
    bool is_read = line->is_readable &&
                   DECODE(arena, wire_reply, arena_copy(arena, frame_bytes(&frame)), &reply) &&
                   reply.status == ST_OK && DECODE(arena, shipment_receipt, reply.body, receipt);
    zmq_msg_close(&frame);
    if (!is_read)
        return false;
    line->is_answering = true;
    line->is_refused = version_or_first(reply.program) < minimum_program;
    line->refused_at = receipt->committed;
    if (line->is_refused)
        log_rarely(LEVEL_WARNING, "network",
                   "refused the replica at %s, which runs an older shortwire than the deployment's "
                   "version allows. Upgrade it there",
                   line->endpoint.text);
    return !line->is_refused;
}

bool lines_receive(lines_t *self, uint64_t minimum_program, arena_t *arena,
                   shipment_receipt_t *receipt) {
    for (line_t *line = self->all; line < self->all + COUNT_OF(self->all); line++)
        while (line->socket && line->is_readable)
            if (read_receipt(line, minimum_program, arena, receipt))
                return true;
    return false;
}
