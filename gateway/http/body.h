/* Following a body to its end as its bytes arrive, whether it has a length or comes in chunks.
 * Chunk extensions and trailers are refused. */
#ifndef GATEWAY_HTTP_BODY_H
#define GATEWAY_HTTP_BODY_H

#include "gateway/http/request.h"

/* Zeroed, it is a body that has ended. */
typedef struct {
    uint64_t left; /* of the body, or of the chunk */
    uint8_t step;
    uint8_t digits;
    bool is_chunked;
} body_decoder_t;

/* `length` may be BODY_IS_CHUNKED. */
body_decoder_t body_decoder_for(int64_t length);
bool body_has_ended(const body_decoder_t *self);
bool body_is_malformed(const body_decoder_t *self);

/* Takes bytes from the front of `input`, and gives the next of the body's content among them. That
 * is empty once the input is used up, or the body has ended or is malformed. */
slice_t body_decode(body_decoder_t *self, slice_t *input);

/* Sets the problem of a request whose body is malformed or has stopped before its end. */
status_t body_refuse(request_t *request);

#endif
