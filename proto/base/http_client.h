/* The timeout and size limit that every blocking libcurl transfer needs. */
#ifndef PROTO_BASE_HTTP_CLIENT_H
#define PROTO_BASE_HTTP_CLIENT_H

#include <curl/curl.h>

#include "proto/base/buffer.h"
#include "proto/base/thread.h"

/* Ends a transfer after that long, or within a second of `thread` being asked to stop. `thread` may
 * be NULL. */
void http_client_limit(CURL *curl, int64_t timeout_ms, const thread_t *thread);

typedef struct {
    buffer_t bytes;
    size_t max_bytes; /* a longer body ends the transfer, with this much of it kept */
} kept_body_t;

void http_client_keep_body(CURL *curl, kept_body_t *body);

#endif
