/* Visiting one destination, through its redirects, as a well-behaved robot. */
#ifndef ACTORS_CHECKER_VISIT_H
#define ACTORS_CHECKER_VISIT_H

#include "actors/checker/fetch.h"
#include "actors/checker/sites.h"
#include "proto/wire/abuse_messages.h"

/* Fills in the outcome, finding and title for the result's URL. Pauses the fetcher's worker, which
 * must be the caller, while it is not a host's turn. False when the visit has to be put off. */
bool visit_destination(const fetcher_t *fetcher, sites_t *sites, arena_t *arena,
                       check_result_t *result);

#endif
