/* One HTTP request, from its checked head to its reply. Each worker reuses one. */
#ifndef GATEWAY_HTTP_REQUEST_H
#define GATEWAY_HTTP_REQUEST_H

#include "gateway/http/connections.h"
#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/mailbox.h"
#include "proto/base/status.h"

enum { BODY_MAX_BYTES = 1024 * 1024, REQUEST_MAX_HEADERS = 64 };

struct mg_connection;

typedef struct {
    slice_t name;
    slice_t value;
} header_t;

typedef struct {
    letter_t letter; /* posted to its lane when it can go on */
    void *suspended; /* what its handler keeps until then */
    slice_t method;
    slice_t path;  /* as sent, not decoded */
    slice_t query; /* likewise, without the "?" */
    slice_t host;  /* the Host header as sent */
    slice_t peer;  /* the address at the other end of the connection */
    bool is_head;
    bool is_on_metrics_port;
    int64_t now_ms;
    arena_t arena;
    problem_t problem;
    int status_sent;  /* 0 until the reply has begun */
    bool suits_lanes; /* set by its handler: a lane could answer others like it */

    /* The rest is for this folder. */
    struct mg_connection *wire; /* NULL in a lane, which sends the output itself */
    connection_t *connection;
    int64_t started_us;
    header_t headers[REQUEST_MAX_HEADERS];
    size_t header_count;
    int64_t body_length; /* -1 when chunked */
    slice_t held_body;   /* in a lane, all of it */
    bool is_http_1_1;
    bool has_unread_body;
    bool expects_continue;
    bool must_close;
    buffer_t reply_headers;
    buffer_t output;
    int64_t date_second;
    char date[40];
} request_t;

/* Takes in what civetweb parsed, and refuses what it lets through but should not. */
status_t request_begin(request_t *self, struct mg_connection *wire);
/* Deals with a body that nobody read, and frees the request's memory. */
void request_end(request_t *self);

/* The parts of those two that need no civetweb, for a head that was read by other means. */
status_t request_check(request_t *self);
void request_clear(request_t *self);
void request_free(request_t *self);

/* The first header of that name; its ptr is NULL when there is none. */
slice_t request_header(const request_t *self, const char *name);
/* Whether a header of that name is one that proxies add. */
bool header_is_forwarding(slice_t name);

/* The decoded value of the first parameter of that name in the query; its ptr is NULL when there is
 * none. */
slice_t request_parameter(request_t *self, const char *name);
/* The same in any urlencoded text. */
slice_t form_value(arena_t *arena, slice_t form, const char *name);

/* Reads the whole body into the arena, within the size and the time allowed. */
status_t request_read_body(request_t *self, size_t max_bytes, slice_t *body);

/* Hands a long body over piece by piece, each within the time allowed. Anything but ST_OK from
 * `take` ends the reading. */
typedef status_t piece_fn(void *context, slice_t piece);
status_t request_read_pieces(request_t *self, uint64_t max_bytes, piece_fn *take, void *context);

/* For a request that waits: whether the client has closed the connection. */
bool request_peer_is_gone(request_t *self);

#endif
