#include "actors/runtime/multiplexer.h"

#include "proto/base/thread.h"
#include "proto/client/frames.h"
#include "proto/model/cluster/version.h"
#include "proto/wire/envelope.h"

enum { BURST = 256 };

typedef struct {
    uint64_t member;
    void *socket;
} branch_t;

struct relay {
    void *router;
    branch_t *branches;
    size_t count;
    thread_t *thread;
};

static void *branch_for(const relay_t *self, uint64_t member) {
    for (size_t i = 0; i < self->count; i++)
        if (self->branches[i].member == member)
            return self->branches[i].socket;
    return self->branches[0].socket;
}

static void pass_request(const relay_t *self, const return_path_t *path, zmq_msg_t *frame) {
    arena_t arena = {0};
    slice_t bytes = frame_bytes(frame);
    wire_request_t request;
    bool is_read = DECODE(&arena, wire_request, bytes, &request);
    /* The actor names those who hold an upgrade back, and cannot see their address itself. */
    if (is_read && version_or_first(request.program) < program_version) {
        request.relayed_for = frame_sender(frame);
        bytes = ENCODE(&arena, wire_request, &request);
    }
    return_path_send(branch_for(self, is_read ? request.member : 0), path, bytes);
    arena_free(&arena);
}

/* A full queue drops the message, as a ROUTER would; its sender has a deadline. */
static void pass_on(relay_t *self, void *from) {
    return_path_t path;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    for (int i = 0; i < BURST && return_path_receive(from, &path, &frame); i++) {
        if (from == self->router)
            pass_request(self, &path, &frame);
        else
            return_path_send(self->router, &path, frame_bytes(&frame));
    }
    zmq_msg_close(&frame);
}

static void run(void *context) {
    relay_t *self = context;
    zmq_pollitem_t *items = memory_new((self->count + 2) * sizeof *items);
    for (size_t i = 0; i <= self->count; i++) {
        items[i].socket = i < self->count ? self->branches[i].socket : self->router;
        items[i].events = ZMQ_POLLIN;
    }
    items[self->count + 1] = (zmq_pollitem_t){
        .fd = mailbox_descriptor(thread_mailbox(self->thread)), .events = ZMQ_POLLIN};
    while (!thread_should_stop(self->thread)) {
        zmq_poll(items, (int)self->count + 2, -1);
        for (size_t i = 0; i <= self->count; i++)
            if (items[i].revents)
                pass_on(self, i < self->count ? self->branches[i].socket : self->router);
    }
    free(items);
}

relay_t *relay_start(network_t *network, void **router_p, const uint64_t *members, size_t count) {
    relay_t *self = memory_new(sizeof *self);
    self->router = *router_p;
    *router_p = NULL;
    self->branches = memory_new(count * sizeof *self->branches);
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        endpoint_t endpoint = endpoint_of_member(members[i]);
        self->branches[i] = (branch_t){members[i], network_dealer(network, &endpoint)};
        if (!self->branches[i].socket) {
            relay_stop(&self);
            return NULL;
        }
        zmq_connect(self->branches[i].socket, endpoint.text);
    }
    thread_start(&self->thread, "sw-multiplexer", run, self);
    return self;
}

void relay_stop(relay_t **self_p) {
    relay_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    for (size_t i = 0; i < self->count; i++)
        network_close(&self->branches[i].socket);
    network_close(&self->router);
    free(self->branches);
    free(self);
    *self_p = NULL;
}
