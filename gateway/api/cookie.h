/* The cookie that holds a session's secret, and the token that shows that a request with it comes
 * from our own pages. */
#ifndef GATEWAY_API_COOKIE_H
#define GATEWAY_API_COOKIE_H

#include "gateway/api/api.h"

/* Empty when there is none. */
slice_t cookie_read(api_t *api);
/* An empty secret removes it. */
void cookie_set(api_t *api, slice_t secret);

slice_t cookie_csrf_token(api_t *api, slice_t secret);
status_t cookie_check_csrf(api_t *api, slice_t secret);

#endif
