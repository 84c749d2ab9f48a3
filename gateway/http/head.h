/* Reading a request's line and headers. This is the one parser that decides where a client's
 * request ends, so it refuses everything that a proxy in front might frame differently.
 *
 * It is our own because Debian's libhttp-parser 2.9.4 is not strict enough for that. It accepts a
 * bare line feed, a folded header, a space before a header's colon, and any two bytes after a
 * chunk. */
#ifndef GATEWAY_HTTP_HEAD_H
#define GATEWAY_HTTP_HEAD_H

#include "gateway/http/request.h"

enum { HEAD_MAX_BYTES = 16 * 1024 };

/* Fills a cleared request, which then points into `bytes`. `len` is the head's length, or 0 while
 * more bytes are needed. A refusal is in the request's problem. */
status_t head_parse(slice_t bytes, request_t *request, size_t *len);

#endif
