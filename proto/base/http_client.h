/* Blocking libcurl transfers, each bounded in time and size. */
#ifndef PROTO_BASE_HTTP_CLIENT_H
#define PROTO_BASE_HTTP_CLIENT_H

#include <curl/curl.h>

#include "proto/base/buffer.h"
#include "proto/base/thread.h"

/* It must not move while it is open. */
typedef struct {
    CURL *curl;                 /* for the caller's own options */
    struct curl_slist *headers; /* sent with each request, and freed with the client */
    size_t max_bytes;           /* a longer body ends the transfer, with this much of it kept */
    buffer_t body;
    long status; /* 0 when there was no answer */
} http_client_t;

void http_client_open(http_client_t *self, size_t max_bytes);
/* Harmless on a zeroed one. */
void http_client_close(http_client_t *self);

/* Sets `body` and `status`. It gives up after that long, or within a second of `thread`, which may
 * be NULL, being asked to stop. */
CURLcode http_client_perform(http_client_t *self, int64_t timeout_ms, const thread_t *thread);

#endif
