#include "proto/base/http_client.h"

static int abort_if_stopping(void *thread, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return thread && thread_should_stop(thread);
}

void http_client_limit(CURL *curl, int64_t timeout_ms, const thread_t *thread) {
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, abort_if_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, thread);
}

static size_t keep(const char *bytes, size_t size, size_t count, void *context) {
    kept_body_t *body = context;
    slice_t kept = slice_head(slice_at(bytes, size * count), body->max_bytes - body->bytes.len);
    buffer_add(&body->bytes, kept);
    return kept.len;
}

void http_client_keep_body(CURL *curl, kept_body_t *body) {
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
}
