/* Serving the web app, whose files are compiled in. */
#ifndef GATEWAY_DASHBOARD_FILES_H
#define GATEWAY_DASHBOARD_FILES_H

#include "gateway/http/request.h"

/* These are false, and send nothing, unless the request is for such a file. */
bool dashboard_serve(request_t *request);
bool dashboard_serve_front_page(request_t *request);

#endif
