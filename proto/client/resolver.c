#include "proto/client/resolver.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"

enum { MAX_NAMES = 1024, REFRESH_MS = 5000, REFRESH_AFTER_FAILURE_MS = 500 };

typedef struct {
    char name[ENDPOINT_MAX_BYTES];
    int family;
    bool is_looking;
    int64_t used_at_ms;
    int64_t answered_at_ms; /* 0 until the first lookup has ended */
    host_addresses_t addresses;
} host_t;

/* A lookup cannot be cancelled, and a process that stops must not wait for one. So the threads are
 * detached, and what they write to lasts as long as the process. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static host_t hosts[MAX_NAMES];
static size_t host_count;

bool host_is_name(slice_t host) {
    char text[ENDPOINT_MAX_BYTES];
    *slice_copy_to(text, slice_head(host, sizeof text - 1)) = '\0';
    return text[0] != '[' && inet_pton(AF_INET, text, &(struct in_addr){0}) != 1;
}

static void *look_up(void *context) {
    host_t *host = context;
    pthread_setname_np(pthread_self(), "sw-resolver");
    struct addrinfo hints = {.ai_family = host->family, .ai_socktype = SOCK_STREAM}, *found = NULL;
    host_addresses_t addresses = {0};
    int error = getaddrinfo(host->name, NULL, &hints, &found);
    for (const struct addrinfo *each = found; each && addresses.count < HOST_MAX_ADDRESSES;
         each = each->ai_next)
        addresses.count +=
            getnameinfo(each->ai_addr, each->ai_addrlen, addresses.items[addresses.count],
                        INET6_ADDRSTRLEN, NULL, 0, NI_NUMERICHOST) == 0;
    if (error)
        log_rarely(LEVEL_WARNING, "network", "cannot find the address of %s: %s", host->name,
                   gai_strerror(error));
    else
        freeaddrinfo(found);
    pthread_mutex_lock(&mutex);
    if (addresses.count)
        host->addresses = addresses;
    host->answered_at_ms = clock_steady_ms();
    host->is_looking = false;
    pthread_mutex_unlock(&mutex);
    return NULL;
}

/* Each name has a thread of its own, so that a slow one delays no other. */
static void start_lookup(host_t *host, int64_t now_ms) {
    pthread_t thread;
    host->is_looking = pthread_create(&thread, NULL, look_up, host) == 0;
    if (host->is_looking)
        pthread_detach(thread);
    else
        host->answered_at_ms = now_ms;
}

/* When the table is full, a new name replaces the least recently used. NULL if all are busy. */
static host_t *entry_for(slice_t name, int family) {
    host_t *oldest = NULL;
    for (host_t *host = hosts; host < hosts + host_count; host++) {
        if (host->family == family && slice_is(name, host->name))
            return host;
        if (!host->is_looking && (!oldest || host->used_at_ms < oldest->used_at_ms))
            oldest = host;
    }
    host_t *host = host_count < MAX_NAMES ? &hosts[host_count++] : oldest;
    if (host) {
        *host = (host_t){.family = family};
        slice_copy_to(host->name, slice_head(name, sizeof host->name - 1));
    }
    return host;
}

host_state_t resolver_find(slice_t name, int family, bool is_working, host_addresses_t *addresses) {
    int64_t now_ms = clock_steady_ms();
    host_state_t state = HOST_UNKNOWN;
    addresses->count = 0;
    pthread_mutex_lock(&mutex);
    host_t *host = entry_for(name, family);
    if (host) {
        host->used_at_ms = now_ms;
        int64_t refresh_ms =
            is_working && host->addresses.count ? REFRESH_MS : REFRESH_AFTER_FAILURE_MS;
        if (!host->is_looking &&
            (!host->answered_at_ms || now_ms - host->answered_at_ms >= refresh_ms))
            start_lookup(host, now_ms);
        *addresses = host->addresses;
        state = addresses->count ? HOST_FOUND : host->answered_at_ms ? HOST_UNKNOWN : HOST_PENDING;
    }
    pthread_mutex_unlock(&mutex);
    return state;
}

host_state_t resolver_track(const endpoint_t *endpoint, bool is_working, endpoint_t *numeric) {
    if (!endpoint_is_tcp(endpoint) || !host_is_name(endpoint_host(endpoint))) {
        *numeric = *endpoint;
        return HOST_FOUND;
    }
    host_addresses_t addresses;
    host_state_t state = resolver_find(endpoint_host(endpoint), AF_INET, is_working, &addresses);
    for (size_t i = 0; is_working && i < addresses.count; i++)
        if (slice_is(endpoint_host(numeric), addresses.items[i]))
            return state;
    if (state == HOST_FOUND)
        *numeric = endpoint_of_tcp(slice_of(addresses.items[0]), endpoint_port(endpoint));
    return state;
}
