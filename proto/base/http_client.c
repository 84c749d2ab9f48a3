#include "proto/base/http_client.h"

#include "proto/base/memory.h"

static int abort_if_stopping(void *thread, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return thread && thread_should_stop(thread);
}

static size_t keep(const char *bytes, size_t size, size_t count, void *context) {
    http_client_t *self = context;
    slice_t kept = slice_head(slice_at(bytes, size * count), self->max_bytes - self->body.len);
    buffer_add(&self->body, kept);
    return kept.len;
}

void http_client_open(http_client_t *self, size_t max_bytes) {
    /* The first handle also starts libcurl, which is safe on any thread from version 7.84 on. */
    *self = (http_client_t){curl_easy_init(), .max_bytes = max_bytes};
    INVARIANT(self->curl);
    curl_easy_setopt(self->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(self->curl, CURLOPT_XFERINFOFUNCTION, abort_if_stopping);
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, keep);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, self);
}

void http_client_close(http_client_t *self) {
    curl_easy_cleanup(self->curl);
    curl_slist_free_all(self->headers);
    buffer_free(&self->body);
}

CURLcode http_client_perform(http_client_t *self, int64_t timeout_ms, const thread_t *thread) {
    buffer_clear(&self->body);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
    curl_easy_setopt(self->curl, CURLOPT_XFERINFODATA, thread);
    CURLcode result = curl_easy_perform(self->curl);
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &self->status);
    return result;
}
