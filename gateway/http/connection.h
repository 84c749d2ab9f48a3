/* A client's connection: its socket, the bytes that wait in either direction, and its deadline. It
 * belongs to one event loop, and only that loop's thread touches it. */
#ifndef GATEWAY_HTTP_CONNECTION_H
#define GATEWAY_HTTP_CONNECTION_H

#include <ev.h>

#include "gateway/http/body.h"
#include "gateway/http/server_state.h"
#include "proto/base/fiber.h"

typedef enum {
    CONNECTION_NEW,       /* on its way to its loop */
    CONNECTION_IDLE,      /* between requests */
    CONNECTION_READING,   /* a request has begun */
    CONNECTION_QUEUED,    /* a request waits for a permit */
    CONNECTION_BUSY,      /* a fiber has it, or is about to */
    CONNECTION_DELAYED,   /* a reply is kept back until the deadline */
    CONNECTION_WRITING,   /* the client has yet to take a reply */
    CONNECTION_LINGERING, /* it is closing, and what the client still sends is dropped */
} connection_state_t;

typedef struct connection connection_t;
TAILQ_HEAD(connection_list, connection);

/* The connections of one loop. */
typedef struct {
    server_state_t *server;
    struct ev_loop *events;
    mailbox_t *mailbox;
    /* Each is in the order of entry. Requests in a slow queue count as `reading`, so that they too
     * make room when the server is full. */
    struct connection_list idle, reading, ready, others;
    _Atomic int64_t count;
} connection_set_t;

typedef struct {
    permit_claim_t claim;
    bool is_held;
} connection_permit_t;

struct connection {
    queue_item_t item; /* by which it is posted to its loop */
    connection_set_t *set;
    TAILQ_ENTRY(connection) in_list;
    struct connection_list *list;
    ev_io watcher;
    ev_timer timer;
    fiber_t *watching_fiber; /* is resumed by the socket's events, while it is busy */
    address_t peer;
    bool is_on_metrics_port;

    connection_state_t state, last_state; /* the second is the one before it became busy */
    int64_t since_ms, deadline_ms, timer_ms;
    bool is_overdue;              /* the deadline has passed */
    bool is_evicted;              /* it is to make room for another */
    bool has_ended;               /* the client sends no more */
    bool is_lost;                 /* nothing can be sent to it either */
    bool must_close, must_linger; /* once the output is sent */

    buffer_t input, output;
    size_t input_start, output_start;
    int64_t counted_bytes;        /* among the server's held bytes */
    _Atomic int64_t *party_bytes; /* and among those of its last known party; may be NULL */

    /* The request at the start of the input. Its body so far follows its head there, decoded. */
    bool has_begun_body, has_key;
    body_decoder_t body;
    size_t body_bytes;
    connection_permit_t permit, turn;
    connection_permit_t *awaited; /* the one of those that it last asked for */
    executor_t executor;          /* of the permit or its queue */
};

/* Takes the socket. Any thread may call this; the set's own then makes it ready. */
connection_t *connection_new(connection_set_t *set, int socket, address_t peer);
void connection_close(connection_t *self);

/* Puts it in line for a fiber. */
void connection_make_ready(connection_t *self);
/* The next in that line, or NULL. */
connection_t *connection_take_ready(connection_set_t *set);
/* For its fiber, when it is done with it. The times are on the steady clock. */
void connection_wait(connection_t *self, connection_state_t state, int64_t now_ms,
                     int64_t deadline_ms);
/* Whether what it last asked for has a queue that a rate limit keeps slow. */
bool connection_is_throttled(const connection_t *self);
/* Ends its wait as overdue. False if it has just got the permit that it was queued for. */
bool connection_end_wait(connection_t *self);
/* Brings its deadline forward, unless that is earlier. */
void connection_hurry(connection_t *self, int64_t deadline_ms);
/* Sets the events, EV_READ and EV_WRITE, that it is watched for. */
void connection_watch(connection_t *self, int events);

static inline slice_t connection_input(const connection_t *self) {
    return slice_skip(buffer_slice(&self->input), self->input_start);
}

static inline size_t connection_unsent(const connection_t *self) {
    return self->output.len - self->output_start;
}

/* Adds what has arrived to the input, which may move. Returns how many bytes that was. */
size_t connection_receive(connection_t *self, size_t max_bytes);
/* Sends the earlier output and then these bytes, and keeps what the socket has no room for. */
void connection_send(connection_t *self, slice_t bytes);
/* Brings the server's count of held bytes up to date. */
void connection_count_bytes(connection_t *self);
/* From now on, its bytes count as that party's. */
void connection_set_party(connection_t *self, slice_t party);
/* Whether more may be held for it, given what its party holds. */
bool connection_has_room(const connection_t *self);

#endif
