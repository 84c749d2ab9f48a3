#include "proto/client/return_path.h"

bool return_path_receive(void *socket, return_path_t *path, zmq_msg_t *frame) {
    bool is_well_formed = true;
    path->hop_count = 0;
    for (;;) {
        if (zmq_msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
            return false;
        if (!zmq_msg_more(frame))
            break;
        slice_t id = frame_bytes(frame);
        is_well_formed &= path->hop_count < RETURN_PATH_MAX_HOPS && id.len <= UINT8_MAX;
        if (is_well_formed) {
            slice_copy_to(path->hops[path->hop_count].id, id);
            path->hops[path->hop_count++].len = (uint8_t)id.len;
        }
    }
    if (!is_well_formed) {
        zmq_msg_close(frame);
        zmq_msg_init(frame);
    }
    return true;
}

void return_path_send(void *socket, const return_path_t *path, slice_t frame) {
    for (size_t i = 0; i < path->hop_count; i++)
        if (zmq_send(socket, path->hops[i].id, path->hops[i].len, ZMQ_DONTWAIT | ZMQ_SNDMORE) < 0)
            return;
    zmq_send(socket, frame.ptr, frame.len, ZMQ_DONTWAIT);
}
