#include "actors/checker/fetch.h"

#include <netinet/in.h>

#include "actors/checker/policy.h"
#include "actors/checker/robots.h"
#include "proto/base/http_client.h"

enum { BODY_MAX_BYTES = 256 * 1024, HEAD_MAX_BYTES = 64 * 1024 };

typedef struct {
    const fetcher_t *fetcher;
    size_t head_bytes;
    bool has_refused, has_connected;
} download_t;

/* curl calls this with each resolved address, so no host name can get around the policy. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer) {
    (void)purpose;
    download_t *self = context;
    const char *raw = (const char *)&peer->addr;
    address_t address = {.len = peer->family == AF_INET ? IPV4_BYTES : IPV6_BYTES};
    bool is_allowed = peer->family == AF_INET || peer->family == AF_INET6;
    if (is_allowed) {
        memcpy(address.bytes,
               raw + (peer->family == AF_INET ? offsetof(struct sockaddr_in, sin_addr)
                                              : offsetof(struct sockaddr_in6, sin6_addr)),
               address.len);
        is_allowed = policy_may_connect(self->fetcher->allowed, &address);
    }
    self->has_refused |= !is_allowed;
    self->has_connected |= is_allowed;
    return is_allowed ? socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol)
                      : CURL_SOCKET_BAD;
}

static size_t count_head(const char *bytes, size_t size, size_t count, void *context) {
    (void)bytes;
    download_t *self = context;
    self->head_bytes += size * count;
    return self->head_bytes <= HEAD_MAX_BYTES ? size * count : 0;
}

static slice_t text_info(CURL *curl, arena_t *arena, CURLINFO info) {
    char *text = NULL;
    curl_easy_getinfo(curl, info, &text);
    return arena_copy(arena, slice_of(text));
}

fetched_t fetch(const fetcher_t *self, arena_t *arena, slice_t url) {
    download_t download = {.fetcher = self};
    http_client_t http;
    http_client_open(&http, BODY_MAX_BYTES);
    CURL *curl = http.curl;
    curl_easy_setopt(curl, CURLOPT_URL, arena_string(arena, url));
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    /* A proxy from the environment would resolve the name, and the address would go unchecked. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, ROBOT_NAME "/" SHORTWIRE_VERSION " (link checker)");
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &download);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, count_head);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &download);
    CURLcode result = http_client_perform(&http, self->timeout_ms, self->thread);

    /* A status counts even if the body was too long or too slow. */
    fetched_t fetched = {.status = http.status,
                         .failure = curl_easy_strerror(result),
                         .is_forbidden = download.has_refused && !download.has_connected,
                         .content_type = text_info(curl, arena, CURLINFO_CONTENT_TYPE),
                         .location = text_info(curl, arena, CURLINFO_REDIRECT_URL),
                         .body = arena_copy(arena, buffer_slice(&http.body))};
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    fetched.retry_after_s = retry_after_s;
    http_client_close(&http);
    return fetched;
}
