/* The password form in front of a protected link. */
#ifndef GATEWAY_REDIRECT_UNLOCK_H
#define GATEWAY_REDIRECT_UNLOCK_H

#include "gateway/redirect/visit.h"

/* True when the request brings the right password. Otherwise it has been answered. */
bool unlock_link(const visits_t *visits, request_t *request, const origin_t *origin,
                 const target_t *target);

#endif
