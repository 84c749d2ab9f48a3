#include "gateway/http/body.h"

/* What comes next. */
typedef enum {
    STEP_ENDED,
    STEP_CONTENT,
    STEP_CONTENT_CR,
    STEP_CONTENT_LF,
    STEP_SIZE,
    STEP_SIZE_LF,
    STEP_LAST_CR,
    STEP_LAST_LF,
    STEP_MALFORMED
} step_t;

enum { SIZE_MAX_DIGITS = 16 };

body_decoder_t body_decoder_for(int64_t length) {
    if (length == BODY_IS_CHUNKED)
        return (body_decoder_t){.step = STEP_SIZE, .is_chunked = true};
    return (body_decoder_t){.left = (uint64_t)length, .step = length ? STEP_CONTENT : STEP_ENDED};
}

bool body_has_ended(const body_decoder_t *self) {
    return self->step == STEP_ENDED;
}

bool body_is_malformed(const body_decoder_t *self) {
    return self->step == STEP_MALFORMED;
}

static step_t after_size_byte(body_decoder_t *self, char byte) {
    int digit = ascii_hex_value(byte);
    if (digit >= 0 && self->digits++ < SIZE_MAX_DIGITS) {
        self->left = self->left << 4 | (uint64_t)digit;
        return STEP_SIZE;
    }
    bool is_whole = byte == '\r' && self->digits;
    self->digits = 0;
    return is_whole ? STEP_SIZE_LF : STEP_MALFORMED;
}

static step_t expect(char byte, char expected, step_t next) {
    return byte == expected ? next : STEP_MALFORMED;
}

static step_t after_byte(body_decoder_t *self, char byte) {
    switch (self->step) {
    case STEP_CONTENT_CR:
        return expect(byte, '\r', STEP_CONTENT_LF);
    case STEP_CONTENT_LF:
        return expect(byte, '\n', STEP_SIZE);
    case STEP_SIZE:
        return after_size_byte(self, byte);
    case STEP_SIZE_LF:
        return expect(byte, '\n', self->left ? STEP_CONTENT : STEP_LAST_CR);
    case STEP_LAST_CR:
        return expect(byte, '\r', STEP_LAST_LF);
    default:
        return expect(byte, '\n', STEP_ENDED);
    }
}

slice_t body_decode(body_decoder_t *self, slice_t *input) {
    for (; input->len && self->step > STEP_CONTENT && self->step < STEP_MALFORMED;
         *input = slice_skip(*input, 1))
        self->step = after_byte(self, input->ptr[0]);
    if (self->step != STEP_CONTENT)
        return (slice_t){0};
    slice_t content = slice_head(*input, self->left);
    *input = slice_skip(*input, content.len);
    self->left -= content.len;
    if (!self->left)
        self->step = self->is_chunked ? STEP_CONTENT_CR : STEP_ENDED;
    return content;
}

status_t body_refuse(request_t *request) {
    return problem_set(&request->problem, ST_BAD_REQUEST,
                       request->body_length == BODY_IS_CHUNKED
                           ? "the chunked body is cut short or malformed; chunk extensions and "
                             "trailers are not supported"
                           : "the body is shorter than its Content-Length");
}
