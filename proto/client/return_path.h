/* Receives a request on a ROUTER socket, and sends the reply back along the same path. */
#ifndef PROTO_CLIENT_RETURN_PATH_H
#define PROTO_CLIENT_RETURN_PATH_H

#include <czmq.h>

#include "proto/base/slice.h"

/* The sender, and before it the multiplexer if there is one. */
enum { RETURN_PATH_MAX_HOPS = 2 };

typedef struct {
    size_t hop_count;
    struct {
        uint8_t len;
        char id[UINT8_MAX];
    } hops[RETURN_PATH_MAX_HOPS];
} return_path_t;

static inline slice_t frame_bytes(zmq_msg_t *frame) {
    return slice_at(zmq_msg_data(frame), zmq_msg_size(frame));
}

/* The IP address that it came from; empty within the process. */
static inline slice_t frame_sender(const zmq_msg_t *frame) {
    return slice_of(zmq_msg_gets(frame, "Peer-Address"));
}

/* Never blocks; false when nothing is there. `frame` must be initialised. A message of another
 * shape comes out with an empty frame. */
bool return_path_receive(void *socket, return_path_t *path, zmq_msg_t *frame);

/* Never blocks: the message is dropped if its peer is gone or too far behind. */
void return_path_send(void *socket, const return_path_t *path, slice_t frame);

#endif
