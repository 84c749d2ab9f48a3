/* Checking a visitor's password, and slowing those who guess. Only a check tells a right password
 * from a guess, so none is refused: the attempts of an address at a link take turns, and a wrong
 * one beyond the allowances holds up the next. */
#ifndef GATEWAY_REDIRECT_GUESSES_H
#define GATEWAY_REDIRECT_GUESSES_H

#include "gateway/http/request.h"
#include "gateway/service/service.h"

/* The request's party is the visitor's address. ST_RATE_LIMITED for a wrong password beyond that
 * address's allowance, or when its turn did not come. The request may be deferred. */
status_t guess_check(const service_t *service, request_t *request, slice_t password, slice_t hash,
                     bool *matches);

#endif
