#include "proto/client/network.h"

#include <sodium.h>

#include "proto/base/descriptors.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"
#include "proto/wire/envelope.h"

enum {
    /* Each peer takes at most three sockets. */
    MAX_SOCKETS = 16 * CLUSTER_MAX_MEMBERS,
    QUEUE_LENGTH = 16384,
    HANDSHAKE_MS = 5000,
    RECONNECT_MS = 50,
    LINGER_MS = 200,
};

typedef struct {
    uint8_t public_key[crypto_scalarmult_BYTES];
    uint8_t secret_key[crypto_scalarmult_SCALARBYTES];
} key_pair_t;

struct network {
    key_pair_t server;
    key_pair_t client;
    zsock_t *zap;
    thread_t *zap_thread;
    uint64_t members[CLUSTER_MAX_MEMBERS];
    size_t member_count;
    endpoint_t advertised;
};

static void derive_keys(key_pair_t *keys, slice_t label, slice_t secret) {
    crypto_generichash_state hash;
    crypto_generichash_init(&hash, NULL, 0, sizeof keys->secret_key);
    crypto_generichash_update(&hash, (const uint8_t *)label.ptr, label.len);
    crypto_generichash_update(&hash, (const uint8_t *)secret.ptr, secret.len);
    crypto_generichash_final(&hash, keys->secret_key, sizeof keys->secret_key);
    crypto_scalarmult_base(keys->public_key, keys->secret_key);
}

/* ZAP (RFC 27). CZMQ's own handler reads allowed keys only from files, and ours is in memory. */
static void answer_zap(network_t *self) {
    zmsg_t *request = zmsg_recv(self->zap);
    if (!request)
        return;
    zmsg_first(request);
    zframe_t *id = zmsg_next(request);
    zframe_t *key = zmsg_last(request);
    bool is_ours = zframe_size(key) == sizeof self->client.public_key &&
                   sodium_memcmp(zframe_data(key), self->client.public_key, zframe_size(key)) == 0;
    if (!is_ours)
        log_rarely(LEVEL_WARNING, "network", "refused a peer that lacks this deployment's secret");
    zsock_send(self->zap, "sfssss", "1.0", id, is_ours ? "200" : "400", "", "", "");
    zmsg_destroy(&request);
}

static void run_zap(void *context) {
    network_t *self = context;
    zmq_pollitem_t items[] = {
        {.socket = zsock_resolve(self->zap), .events = ZMQ_POLLIN},
        {.fd = mailbox_descriptor(thread_mailbox(self->zap_thread)), .events = ZMQ_POLLIN}};
    while (!thread_should_stop(self->zap_thread))
        if (zmq_poll(items, COUNT_OF(items), -1) > 0 && items[0].revents)
            answer_zap(self);
}

network_t *network_new(slice_t secret) {
    /* CZMQ's signal handler would stop every poller at once; the program drains in its own order.
     */
    zsys_handler_set(NULL);
    zsys_set_max_sockets(MAX_SOCKETS);

    network_t *self = memory_new(sizeof *self);
    while (slice_ends_with(secret, SLICE("\n")) || slice_ends_with(secret, SLICE("\r")))
        secret.len--;
    derive_keys(&self->server, SLICE("shortwire server key"), secret);
    derive_keys(&self->client, SLICE("shortwire client key"), secret);
    /* Without a handler here, CURVE admits any client. */
    self->zap = zsock_new_rep("inproc://zeromq.zap.01");
    INVARIANT(self->zap != NULL);
    thread_start(&self->zap_thread, "sw-zap-auth", run_zap, self);
    return self;
}

void network_destroy(network_t **self_p) {
    network_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->zap_thread);
    zsock_destroy(&self->zap);
    zsys_shutdown();
    sodium_memzero(self, sizeof *self);
    free(self);
    *self_p = NULL;
}

/* zsock_new would abort the process when it fails. */
void *network_socket(int type) {
    void *socket = zsys_socket(type, NULL, 0);
    if (!socket)
        descriptors_log_exhausted();
    return socket;
}

void network_close(void **socket_p) {
    if (*socket_p)
        zsys_close(*socket_p, NULL, 0);
    *socket_p = NULL;
}

/* ZMTP heartbeats stay off: they drop messages, and can abort, when a peer falls behind. */
static void *new_socket(int type) {
    void *socket = network_socket(type);
    if (!socket)
        return NULL;
    zsock_set_maxmsgsize(socket, FRAME_MAX_BYTES);
    zsock_set_sndhwm(socket, QUEUE_LENGTH);
    zsock_set_rcvhwm(socket, QUEUE_LENGTH);
    zsock_set_handshake_ivl(socket, HANDSHAKE_MS);
    return socket;
}

void *network_router(network_t *self) {
    void *router = new_socket(ZMQ_ROUTER);
    if (!router)
        return NULL;
    zsock_set_linger(router, LINGER_MS);
    zsock_set_router_handover(router, 1);
    /* Keepalives close the connections of machines that have vanished. */
    zsock_set_tcp_keepalive(router, 1);
    zsock_set_zap_domain(router, "shortwire");
    zsock_set_curve_server(router, 1);
    zsock_set_curve_secretkey_bin(router, self->server.secret_key);
    return router;
}

status_t network_bind(void *router, endpoint_t *endpoint, problem_t *problem) {
    endpoint_t numeric;
    TRY(endpoint_resolve(endpoint, &numeric, problem));
    zsock_set_ipv6(router, slice_has(endpoint_host(&numeric), '['));
    if (zmq_bind(router, numeric.text) != 0)
        return problem_set(problem, ST_UNAVAILABLE, "cannot bind to %s: %s. Choose another --bind",
                           endpoint->text, zmq_strerror(zmq_errno()));
    size_t size = sizeof numeric.text;
    zmq_getsockopt(router, ZMQ_LAST_ENDPOINT, numeric.text, &size);
    *endpoint = endpoint_of_tcp(endpoint_host(endpoint), endpoint_port(&numeric));
    return ST_OK;
}

void network_bind_member(network_t *self, void *router, uint64_t member) {
    INVARIANT(self->member_count < COUNT_OF(self->members));
    self->members[self->member_count++] = member;
    zmq_bind(router, endpoint_of_member(member).text);
}

bool network_has_member(const network_t *self, uint64_t member) {
    for (size_t i = 0; i < self->member_count; i++)
        if (self->members[i] == member)
            return true;
    return false;
}

void network_advertise(network_t *self, const endpoint_t *endpoint) {
    self->advertised = *endpoint;
}

bool network_is_here(const network_t *self, const endpoint_t *endpoint, uint64_t member) {
    return strcmp(endpoint->text, self->advertised.text) == 0 && network_has_member(self, member);
}

void *network_dealer(network_t *self, const endpoint_t *endpoint) {
    void *dealer = new_socket(ZMQ_DEALER);
    if (!dealer || !endpoint_is_tcp(endpoint))
        return dealer;
    zsock_set_immediate(dealer, 1);
    zsock_set_reconnect_ivl(dealer, RECONNECT_MS);
    zsock_set_connect_timeout(dealer, HANDSHAKE_MS);
    zsock_set_ipv6(dealer, slice_has(endpoint_host(endpoint), '['));
    zsock_set_curve_serverkey_bin(dealer, self->server.public_key);
    zsock_set_curve_publickey_bin(dealer, self->client.public_key);
    zsock_set_curve_secretkey_bin(dealer, self->client.secret_key);
    return dealer;
}
