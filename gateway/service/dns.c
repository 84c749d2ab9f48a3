#include "gateway/service/dns.h"

#include <ares.h>
#include <arpa/nameser.h>
#include <poll.h>

#include "gateway/state/limits/permits.h"
#include "proto/base/clock.h"
#include "proto/model/url/address.h"
#include "proto/model/values/text.h"

enum {
    RESOLVERS_MAX = 8,
    LOOKUPS_MAX = 8,
    FIRST_TRY_MS = 800, /* doubles with each round of the resolvers */
    TRIES = 3,
    DEADLINE_MS = 3800,
    NAME_MAX_BYTES = 253,
};

typedef struct {
    struct ares_addr_port_node nodes[RESOLVERS_MAX];
    size_t count; /* 0 for the system's */
} resolvers_t;

typedef struct {
    resolvers_t resolvers;
    const char *name;
    int64_t deadline_ms;
    arena_t *arena;
    text_list_t *records;
    bool is_done;
    int result; /* an ARES_ code */
} lookup_t;

static bool add_resolver(resolvers_t *resolvers, slice_t text) {
    address_t address;
    uint16_t port;
    if (resolvers->count == RESOLVERS_MAX || !address_parse_with_port(text, &address, &port))
        return false;
    struct ares_addr_port_node *node = &resolvers->nodes[resolvers->count];
    node->family = address.len == IPV4_BYTES ? AF_INET : AF_INET6;
    memcpy(&node->addr, address.bytes, address.len);
    node->udp_port = node->tcp_port = port ? port : NS_DEFAULTPORT;
    if (resolvers->count++)
        node[-1].next = node;
    return true;
}

/* `resolvers` starts zeroed. */
static status_t parse_resolvers(const char *setting, resolvers_t *resolvers, problem_t *problem) {
    for (slice_t rest = slice_of(setting); rest.len;)
        if (!add_resolver(resolvers, slice_cut(&rest, ',')))
            return problem_set(problem, ST_BAD_REQUEST,
                               "--dns-resolver must be up to %d IP addresses separated by commas, "
                               "such as 192.0.2.53 or [2001:db8::53]:5353, not \"%s\".",
                               RESOLVERS_MAX, setting);
    return ST_OK;
}

status_t dns_check_resolver(const char *resolver, problem_t *problem) {
    resolvers_t resolvers = {0};
    return parse_resolvers(resolver, &resolvers, problem);
}

/* An answer holds the chain of CNAMEs and then the TXT records at its end. */
static int read_records(lookup_t *lookup, const unsigned char *answer, int len) {
    struct ares_txt_ext *strings = NULL;
    int result = ares_parse_txt_reply_ext(answer, len, &strings);
    if (result != ARES_SUCCESS)
        return result;
    buffer_t record = {0};
    for (const struct ares_txt_ext *string = strings; string; string = string->next) {
        buffer_add(&record, slice_at(string->txt, string->length));
        if (string->next && !string->next->record_start)
            continue;
        slice_t joined = arena_copy(lookup->arena, buffer_slice(&record));
        LIST_ADD(lookup->arena, *lookup->records) = joined;
        buffer_clear(&record);
    }
    buffer_free(&record);
    ares_free_data(strings);
    return ARES_SUCCESS;
}

static void take_answer(void *context, int result, int timeouts, unsigned char *answer, int len) {
    (void)timeouts;
    lookup_t *lookup = context;
    lookup->is_done = true;
    lookup->result = result == ARES_SUCCESS ? read_records(lookup, answer, len) : result;
}

static nfds_t list_sockets(ares_channel channel, struct pollfd *waits) {
    ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
    unsigned wanted = (unsigned)ares_getsock(channel, sockets, ARES_GETSOCK_MAXNUM);
    nfds_t count = 0;
    for (unsigned i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
        /* The library's macros for these bits overflow an int on the last one. */
        int events = (wanted >> i & 1 ? POLLIN : 0) |
                     (wanted >> (i + ARES_GETSOCK_MAXNUM) & 1 ? POLLOUT : 0);
        if (events)
            waits[count++] = (struct pollfd){.fd = sockets[i], .events = (short)events};
    }
    return count;
}

/* With poll, because a gateway's descriptors can be too high for select. */
static void wait_and_process(ares_channel channel, int64_t most_ms) {
    struct pollfd waits[ARES_GETSOCK_MAXNUM];
    nfds_t count = list_sockets(channel, waits);
    struct timeval most = {.tv_sec = most_ms / 1000, .tv_usec = most_ms % 1000 * 1000}, sooner;
    const struct timeval *wait = ares_timeout(channel, &most, &sooner);
    if (poll(waits, count, (int)(wait->tv_sec * 1000 + (wait->tv_usec + 999) / 1000)) <= 0) {
        ares_process_fd(channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
        return;
    }
    for (nfds_t i = 0; i < count; i++)
        ares_process_fd(channel, waits[i].revents & ~POLLOUT ? waits[i].fd : ARES_SOCKET_BAD,
                        waits[i].revents & POLLOUT ? waits[i].fd : ARES_SOCKET_BAD);
}

static int ask_channel(lookup_t *lookup, ares_channel channel) {
    lookup->is_done = false;
    /* Unlike ares_search, this adds no search domain. */
    ares_query(channel, lookup->name, ns_c_in, ns_t_txt, take_answer, lookup);
    while (!lookup->is_done) {
        int64_t left_ms = lookup->deadline_ms - clock_steady_ms();
        if (left_ms <= 0)
            return ARES_ETIMEOUT;
        wait_and_process(channel, left_ms);
    }
    return lookup->result;
}

/* A channel of its own gives each look-up a new source port, and no cached answer. */
static int ask(lookup_t *lookup, int flags) {
    struct ares_options options = {.flags = flags, .timeout = FIRST_TRY_MS, .tries = TRIES};
    ares_channel channel;
    int result =
        ares_init_options(&channel, &options,
                          ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_NOROTATE);
    if (result != ARES_SUCCESS)
        return result;
    if (lookup->resolvers.count)
        result = ares_set_servers_ports(channel, lookup->resolvers.nodes);
    if (result == ARES_SUCCESS)
        result = ask_channel(lookup, channel);
    ares_destroy(channel);
    return result;
}

static bool is_answer(int result) {
    return result == ARES_SUCCESS || result == ARES_ENODATA || result == ARES_ENOTFOUND;
}

/* The library either tells how a resolver declined or moves on to the next one, but not both. */
static int ask_all(lookup_t *lookup) {
    int result = ask(lookup, ARES_FLAG_NOCHECKRESP);
    bool declined = result == ARES_EREFUSED || result == ARES_ESERVFAIL || result == ARES_ENOTIMP;
    if (!declined || lookup->resolvers.count == 1)
        return result;
    int second_result = ask(lookup, 0);
    return is_answer(second_result) ? second_result : result;
}

static const char *cause_of(int result) {
    switch (result) {
    case ARES_ETIMEOUT:
        return "the resolver did not answer in time";
    case ARES_ECONNREFUSED:
        return "the resolver cannot be reached";
    case ARES_ESERVFAIL:
        return "the resolver reported a server failure (SERVFAIL)";
    default:
        return ares_strerror(result);
    }
}

/* The library would read a backslash as an escape, and stop at a NUL. */
static bool is_plain_name(slice_t name) {
    return name.len && name.len <= NAME_MAX_BYTES && text_is_alnum_or(name, "-_.");
}

static void set_up_library(void) {
    INVARIANT(ares_library_init(ARES_LIB_INIT_ALL) == ARES_SUCCESS);
}

status_t dns_find_txt(const char *resolver, slice_t party, slice_t name, arena_t *arena,
                      text_list_t *records, problem_t *problem) {
    static permits_t permits = PERMITS(permits, .count = LOOKUPS_MAX);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);

    *records = (text_list_t){0};
    lookup_t lookup = {.name = arena_string(arena, name),
                       .deadline_ms = clock_steady_ms() + DEADLINE_MS,
                       .arena = arena,
                       .records = records};
    TRY(parse_resolvers(resolver, &lookup.resolvers, problem));
    permit_claim_t claim = {0};
    if (!permits_try(&permits, &claim, party))
        return problem_set(problem, ST_BUSY,
                           "Too many DNS look-ups are running. Try again in a few seconds.");
    int result = is_plain_name(name) ? ask_all(&lookup) : ARES_EBADNAME;
    permit_give_back(&claim);

    if (is_answer(result) || result == ARES_EREFUSED)
        return ST_OK;
    if (result == ARES_EBADNAME)
        return problem_set(problem, ST_BAD_REQUEST,
                           "DNS cannot hold this name. It allows %d characters, and 63 between "
                           "dots: \"%s\".",
                           NAME_MAX_BYTES, lookup.name);
    return problem_set(problem, ST_UNAVAILABLE,
                       "The TXT record of %s could not be read: %s. Try again later, or ask the "
                       "operator to check --dns-resolver.",
                       lookup.name, cause_of(result));
}
