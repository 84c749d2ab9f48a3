/* Reads the one form of request that nearly every client sends. Whatever departs from it in any way
 * is left to civetweb, so nothing here decides that a request is malformed. */
#ifndef GATEWAY_HTTP_PLAIN_HEAD_H
#define GATEWAY_HTTP_PLAIN_HEAD_H

#include "gateway/http/request.h"

/* Whether `bytes` are exactly one head of a GET or HEAD, or begin with that of a POST: in HTTP/1.1,
 * in printable ASCII and with CRLF after each line. If so, the request's method, path, query and
 * headers point into them, and its held_body is the rest. */
bool plain_head_read(slice_t bytes, request_t *request);

#endif
