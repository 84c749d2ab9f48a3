/* A reader's place in one actor's change log, and in a paged copy of its records. When the log does
 * not go on from that place, the follower copies the records and then goes on from where the log
 * was before the copy. It sends nothing itself:
 *
 *     exchange_t exchange = log_follower_request(&follower, arena, &page);
 *     TRY(client_ask(client, arena, &exchange, timeout_ms, problem));
 *     log_follower_advance(&follower, &exchange);
 *
 * It holds no pointer, so a reader whose use of a page may fail can advance a copy of it. */
#ifndef PROTO_CLIENT_LOG_FOLLOWER_H
#define PROTO_CLIENT_LOG_FOLLOWER_H

#include "proto/client/client.h"

typedef struct {
    uint64_t member;                /* 0 for the directory */
    message_type_t changes_message; /* both take a log_query and give a log_page */
    message_type_t copy_message;    /* 0 for a reader that keeps no records */
    log_query_t query;              /* the follower adds `after` and `from_key` */
    bool may_linger;                /* as in exchange_t */

    position_t position; /* every change up to here has been read */
    bool is_copying;
    position_t copy_end; /* where the log ended when the copy's latest page was read */
    size_t key_len;
    char key[1024]; /* where the copy goes on; no store has a longer key */
} log_follower_t;

/* The request for the next page: of the copy while `is_copying`, and otherwise of the log. */
exchange_t log_follower_request(const log_follower_t *self, arena_t *arena, log_page_t *page);
/* Moves past the page that answered that request. */
void log_follower_advance(log_follower_t *self, const exchange_t *exchange);

/* Makes the next request one for the copy from that key, or from its start if the key is empty. */
void log_follower_copy_from(log_follower_t *self, slice_t key);

/* A copy's pages are of different moments. This tells whether the log has been read up to the
 * latest of those, so that the reader's records agree with each other. */
bool log_follower_is_consistent(const log_follower_t *self);

#endif
