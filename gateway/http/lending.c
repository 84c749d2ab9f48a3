#include "gateway/http/lending.h"

#include <civetweb.h>

enum {
    /* Finding the descriptor costs as much as a few requests, and most connections end sooner. */
    FIRST_CHECKED_REQUEST = 4,
    MAX_PATIENCE = 64,
    HEAD_MAX_BYTES = 8 * 1024,
};

/* civetweb cuts a head up in place, so its length can be read off the parts; 0 if it cannot. */
static size_t head_length(const struct mg_request_info *info) {
    const slice_t two_crlfs_cut_up = SLICE("\0\0\r\0");
    if (!info->num_headers)
        return 0;
    const char *last = info->http_headers[info->num_headers - 1].value;
    const char *end = last + strlen(last);
    uintptr_t len = (uintptr_t)end - (uintptr_t)info->request_method + two_crlfs_cut_up.len;
    /* The limit keeps this look well inside civetweb's buffer. */
    return len <= HEAD_MAX_BYTES &&
                   slice_equal(slice_at(end, two_crlfs_cut_up.len), two_crlfs_cut_up)
               ? len
               : 0;
}

/* Whether civetweb is now known to hold nothing unserved. Every request is checked, and not only
 * those before a loan, so that errors cannot add up and hide one. */
static bool count_request(lending_t *self, const request_t *request) {
    size_t head = head_length(mg_get_request_info(request->wire));
    self->has_lost_count |= !head || request->body_length < 0;
    if (self->has_lost_count)
        return false;
    self->bytes += head + (uint64_t)request->body_length;
    if (++self->requests < FIRST_CHECKED_REQUEST)
        return false;
    self->has_lost_count =
        !socket_has_given(connection_descriptor(request->connection), self->bytes);
    return !self->has_lost_count;
}

/* A client that keeps asking for what lanes decline should not pay for a loan each time. */
static void judge_loan(lending_t *self, bool was_of_use) {
    self->left_to_pass = was_of_use ? 0 : self->patience;
    if (was_of_use)
        self->patience = 0;
    else if (self->patience < MAX_PATIENCE)
        self->patience = 2 * self->patience + 1;
}

void lending_follow(lending_t *self, lanes_t *lanes, request_t *request, int64_t timeout_ms) {
    if (!count_request(self, request) || !request->suits_lanes)
        return;
    if (self->left_to_pass) {
        self->left_to_pass--;
        return;
    }
    loan_t loan = {.descriptor = connection_descriptor(request->connection),
                   .connection = request->connection,
                   .peer = request->peer,
                   .timeout_ms = timeout_ms};
    lanes_lend(lanes, &loan);
    self->bytes += loan.bytes_taken;
    judge_loan(self, loan.bytes_taken > 0);
    if (loan.unsent.len)
        loan.must_close |=
            mg_write(request->wire, loan.unsent.ptr, loan.unsent.len) != (int)loan.unsent.len;
    buffer_free(&loan.unsent);
    if (loan.must_close)
        mg_disable_connection_keep_alive(request->wire);
}
