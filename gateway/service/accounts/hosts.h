/* Which domain's links a request's Host stands for. */
#ifndef GATEWAY_SERVICE_ACCOUNTS_HOSTS_H
#define GATEWAY_SERVICE_ACCOUNTS_HOSTS_H

#include "gateway/service/service.h"
#include "proto/model/accounts/accounts.h"

/* Finds the custom domain of a host, which may be in any letter case and have a final dot or a
 * port. A www. name stands for the domain after it, unless it is a domain itself. The record has no
 * tenant if the domain was given up. False, with the record zeroed, for the default domain. */
bool host_find_domain(const service_t *service, arena_t *arena, slice_t host, domain_t *domain);

/* Whether the host is the default domain or a verified one, with or without www. in front. */
bool host_is_served(const service_t *service, arena_t *arena, slice_t host);

#endif
