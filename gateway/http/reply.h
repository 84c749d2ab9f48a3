/* Answering a request. A reply goes out in a single write. */
#ifndef GATEWAY_HTTP_REPLY_H
#define GATEWAY_HTTP_REPLY_H

#include <jansson.h>

#include "gateway/http/request.h"

/* The interim reply to `Expect: 100-continue`. */
#define REPLY_CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

/* Bytes that could end a header are replaced. */
void reply_header(request_t *request, const char *name, slice_t value);

/* `content_type` is NULL for an empty body. Replies are not cacheable unless a Cache-Control header
 * was added. False when the client is gone. */
bool reply_send(request_t *request, int status, const char *content_type, slice_t body);

/* A 200 whose length is not known. Sending is false once the client is gone. A stream that ends
 * unfinished closes its connection without the last chunk, so that the client can tell. */
void reply_stream_begin(request_t *request, const char *content_type);
bool reply_stream_send(request_t *request, slice_t bytes);
void reply_stream_end(request_t *request, bool is_finished);

/* Takes `json`. Returns ST_OK, for `return reply_json(...)`. */
status_t reply_json(request_t *request, int status, json_t *json);

status_t reply_no_content(request_t *request);

/* Uses the wait that the request's problem names, or else one second. */
void reply_retry_after(request_t *request);
void reply_wrong_method(request_t *request, slice_t allowed);

/* RFC 9457. */
json_t *problem_to_json(const problem_t *problem);
/* Answers with the request's problem. */
void reply_problem(request_t *request);

#endif
