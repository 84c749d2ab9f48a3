/* Reading a long body line by line, in fixed memory. */
#ifndef GATEWAY_HTTP_LINES_H
#define GATEWAY_HTTP_LINES_H

#include "gateway/http/request.h"

/* Lines count from 1. Anything but ST_OK ends the reading. */
typedef status_t line_fn(void *context, uint64_t number, slice_t text, bool is_too_long);

/* Calls `take` for each line that is not blank. The time limit holds for each piece of the body,
 * not for all of it. */
status_t request_read_lines(request_t *request, uint64_t max_bytes, size_t max_line_bytes,
                            line_fn *take, void *context);

#endif
