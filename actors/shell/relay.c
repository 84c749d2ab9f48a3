#include "actors/shell/relay.h"

#include "proto/base/worker.h"
#include "proto/client/frames.h"
#include "proto/wire/envelope.h"

enum { BURST = 256 };

typedef struct {
    uint64_t member;
    zsock_t *socket;
} branch_t;

struct relay {
    zsock_t *router;
    branch_t *branches;
    size_t count;
    worker_t *worker;
};

static zsock_t *branch_for(const relay_t *self, slice_t frame) {
    arena_t unused = {0}; /* an envelope has no lists */
    wire_request_t request;
    if (DECODE(&unused, wire_request, frame, &request))
        for (size_t i = 0; i < self->count; i++)
            if (self->branches[i].member == request.member)
                return self->branches[i].socket;
    return self->branches[0].socket;
}

/* A full queue drops the message, as a ROUTER would; its sender has a deadline. */
static void pass_on(relay_t *self, zsock_t *from) {
    return_path_t path;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    for (int i = 0; i < BURST && return_path_receive(from, &path, &frame); i++) {
        slice_t bytes = frame_bytes(&frame);
        return_path_send(from == self->router ? branch_for(self, bytes) : self->router, &path,
                         bytes);
    }
    zmq_msg_close(&frame);
}

static void run(void *context) {
    relay_t *self = context;
    zmq_pollitem_t *items = memory_new((self->count + 2) * sizeof *items);
    for (size_t i = 0; i <= self->count; i++) {
        items[i].socket = zsock_resolve(i < self->count ? self->branches[i].socket : self->router);
        items[i].events = ZMQ_POLLIN;
    }
    items[self->count + 1] = (zmq_pollitem_t){
        .fd = mailbox_descriptor(worker_mailbox(self->worker)), .events = ZMQ_POLLIN};
    while (!worker_should_stop(self->worker)) {
        zmq_poll(items, (int)self->count + 2, -1);
        for (size_t i = 0; i <= self->count; i++)
            if (items[i].revents)
                pass_on(self, i < self->count ? self->branches[i].socket : self->router);
    }
    free(items);
}

relay_t *relay_start(network_t *network, zsock_t **router_p, const uint64_t *members,
                     size_t count) {
    relay_t *self = memory_new(sizeof *self);
    self->router = *router_p;
    *router_p = NULL;
    self->branches = memory_new(count * sizeof *self->branches);
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        endpoint_t endpoint = endpoint_of_member(members[i]);
        self->branches[i] = (branch_t){members[i], network_dealer(network, &endpoint)};
        zsock_connect(self->branches[i].socket, "%s", endpoint.text);
    }
    worker_start(&self->worker, "sw-relay", run, self);
    return self;
}

void relay_stop(relay_t **self_p) {
    relay_t *self = *self_p;
    if (!self)
        return;
    worker_stop(&self->worker);
    for (size_t i = 0; i < self->count; i++)
        zsock_destroy(&self->branches[i].socket);
    zsock_destroy(&self->router);
    free(self->branches);
    free(self);
    *self_p = NULL;
}
