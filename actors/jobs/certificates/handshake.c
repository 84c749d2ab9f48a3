#include "actors/jobs/certificates/handshake.h"

#include "proto/base/clock.h"
#include "proto/base/http_client.h"

/* Long enough for a first certificate to be issued. */
enum { TIMEOUT_MS = 30000 };

static int64_t expiry_of(CURL *curl) {
    const slice_t label = SLICE("Expire date:");
    struct curl_certinfo *chain = NULL;
    if (curl_easy_getinfo(curl, CURLINFO_CERTINFO, &chain) != CURLE_OK || !chain ||
        chain->num_of_certs < 1)
        return 0;
    for (const struct curl_slist *line = chain->certinfo[0]; line; line = line->next) {
        time_t expiry = slice_starts_with(slice_of(line->data), label)
                            ? curl_getdate(line->data + label.len, NULL)
                            : -1;
        if (expiry > 0)
            return expiry * SECOND_MS;
    }
    return 0;
}

static certificate_t certificate_of(CURL *curl, CURLcode result) {
    if (result == CURLE_OK)
        return (certificate_t){CERT_ACTIVE, .expires_at_ms = expiry_of(curl)};
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return (certificate_t){
            CERT_FAILED,
            .error = SLICE("The certificate is not trusted, has expired or is for another name")};
    if (result == CURLE_SSL_CONNECT_ERROR || result == CURLE_OPERATION_TIMEDOUT)
        return (certificate_t){CERT_FAILED,
                               .error = SLICE("No certificate could be issued. Check that the "
                                              "name's A and AAAA records lead to this service")};
    return (certificate_t){CERT_UNKNOWN, .error = slice_of(curl_easy_strerror(result))};
}

certificate_t handshake_try(const settings_t *settings, arena_t *arena, slice_t name,
                            const thread_t *thread) {
    CURL *curl = curl_easy_init();
    INVARIANT(curl);
    struct curl_slist *connect_to =
        curl_slist_append(NULL, arena_printf(arena, "::%s", settings->tls_proxy).ptr);
    curl_easy_setopt(curl, CURLOPT_URL, arena_printf(arena, "https://%.*s/", SLICE_ARG(name)).ptr);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_CERTINFO, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    http_client_limit(curl, TIMEOUT_MS, thread);
    if (settings->tls_ca_file[0])
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->tls_ca_file);
    certificate_t found = certificate_of(curl, curl_easy_perform(curl));
    curl_easy_cleanup(curl);
    curl_slist_free_all(connect_to);
    return found;
}
