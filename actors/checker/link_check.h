/* Checks one destination: follows its redirects, obeys robots.txt and paces the requests. */
#ifndef ACTORS_CHECKER_LINK_CHECK_H
#define ACTORS_CHECKER_LINK_CHECK_H

#include "actors/checker/fetch.h"
#include "actors/checker/hosts.h"
#include "proto/model/url/url.h"
#include "proto/wire/abuse_messages.h"

/* Fills in the outcome, finding and title for the result's URL. It must run on the fetcher's
 * thread, which sleeps until a host may be asked. False when the check has to be postponed. */
bool link_check_destination(const fetcher_t *fetcher, hosts_t *hosts, arena_t *arena,
                            check_result_t *result);

/* The scheme, host and port, as hosts.h takes them. */
slice_t origin_of_page(arena_t *arena, const url_parts_t *page);

#endif
