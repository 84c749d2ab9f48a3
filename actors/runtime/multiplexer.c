#include "actors/runtime/multiplexer.h"

#include "proto/base/thread.h"
#include "proto/client/return_path.h"
#include "proto/model/cluster/version.h"
#include "proto/wire/envelope.h"

enum { BURST = 256 };

typedef struct {
    uint64_t member;
    void *socket;
} member_socket_t;

struct multiplexer {
    void *router;
    member_socket_t *members;
    size_t count;
    thread_t *thread;
};

static void *socket_for(const multiplexer_t *self, uint64_t member) {
    for (size_t i = 0; i < self->count; i++)
        if (self->members[i].member == member)
            return self->members[i].socket;
    return self->members[0].socket;
}

static void pass_request(const multiplexer_t *self, const return_path_t *path, zmq_msg_t *frame) {
    arena_t arena = {0};
    slice_t bytes = frame_bytes(frame);
    wire_request_t request;
    bool is_read = DECODE(&arena, wire_request, bytes, &request);
    /* The actor reports which older programs delay an upgrade, but cannot see their addresses. */
    if (is_read && version_or_first(request.program) < program_version) {
        request.relayed_for = frame_sender(frame);
        bytes = ENCODE(&arena, wire_request, &request);
    }
    return_path_send(socket_for(self, is_read ? request.member : 0), path, bytes);
    arena_free(&arena);
}

/* A full queue drops the message, as a ROUTER would; its sender has a deadline. */
static void pass_on(multiplexer_t *self, void *from) {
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
    multiplexer_t *self = context;
    zmq_pollitem_t *items = memory_new((self->count + 2) * sizeof *items);
    for (size_t i = 0; i <= self->count; i++) {
        items[i].socket = i < self->count ? self->members[i].socket : self->router;
        items[i].events = ZMQ_POLLIN;
    }
    items[self->count + 1] = (zmq_pollitem_t){
        .fd = mailbox_descriptor(thread_mailbox(self->thread)), .events = ZMQ_POLLIN};
    while (!thread_should_stop(self->thread)) {
        zmq_poll(items, (int)self->count + 2, -1);
        for (size_t i = 0; i <= self->count; i++)
            if (items[i].revents)
                pass_on(self, i < self->count ? self->members[i].socket : self->router);
    }
    free(items);
}

multiplexer_t *multiplexer_start(network_t *network, void **router_p, const uint64_t *members,
                                 size_t count) {
    multiplexer_t *self = memory_new(sizeof *self);
    self->router = *router_p;
    *router_p = NULL;
    self->members = memory_new(count * sizeof *self->members);
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        endpoint_t endpoint = endpoint_of_member(members[i]);
        self->members[i] = (member_socket_t){members[i], network_dealer(network, &endpoint)};
        if (!self->members[i].socket) {
            multiplexer_stop(&self);
            return NULL;
        }
        zmq_connect(self->members[i].socket, endpoint.text);
    }
    thread_start(&self->thread, "sw-multiplexer", run, self);
    return self;
}

void multiplexer_stop(multiplexer_t **self_p) {
    multiplexer_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    for (size_t i = 0; i < self->count; i++)
        network_close(&self->members[i].socket);
    network_close(&self->router);
    free(self->members);
    free(self);
    *self_p = NULL;
}
