/* The page at /{code}+, which shows where a link leads and takes reports. It counts no click. */
#ifndef GATEWAY_REDIRECT_PREVIEW_H
#define GATEWAY_REDIRECT_PREVIEW_H

#include "gateway/redirect/visit.h"

/* For a link that visitors can follow. A POST is the page's report form. */
void preview_serve(const visits_t *visits, request_t *request, const origin_t *origin,
                   slice_t domain, const target_t *target);

#endif
