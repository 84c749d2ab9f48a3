/* What a running gateway is made of, for the code that serves its requests. */
#ifndef GATEWAY_PARTS_H
#define GATEWAY_PARTS_H

#include <stdatomic.h>

#include "gateway/abuse/lists/lists.h"
#include "gateway/abuse/rescans.h"
#include "gateway/abuse/safe_browsing/safe_browsing.h"
#include "gateway/abuse/settler.h"
#include "gateway/accounts/mirror.h"
#include "gateway/clicks/clicks.h"
#include "gateway/domains/certificates.h"
#include "gateway/gateway.h"
#include "gateway/http/server.h"
#include "gateway/limits/click_caps.h"
#include "gateway/limits/gate.h"
#include "gateway/limits/limits.h"
#include "gateway/limits/quotas.h"
#include "gateway/limits/redirect_quotas.h"
#include "gateway/links/password.h"
#include "gateway/redirect/cache.h"
#include "gateway/redirect/followers.h"
#include "gateway/redirect/pages.h"
#include "gateway/restores.h"
#include "gateway/visitor/geoip.h"
#include "proto/client/id_pool.h"

struct gateway {
    const settings_t *settings;
    client_t *client;
    metrics_t *metrics;
    cache_t *cache;
    followers_t *followers;
    mirror_t *mirror;
    limits_t *limits;
    quotas_t *quotas;
    redirect_quotas_t *redirect_quotas;
    click_caps_t *click_caps;
    passwords_t *passwords;
    subnets_t *proxies;
    geoip_t *geoip; /* may be NULL */
    pages_t *pages;
    lists_t *lists;
    safe_browsing_t *safe_browsing; /* may be NULL */
    certificates_t *certificates;   /* may be NULL */
    settler_t *settler;
    rescans_t *rescans;
    id_pool_t *ids;
    restores_t *restores;
    clicks_t *clicks;
    http_server_t *server;

    arena_t arena;
    slice_t base_url; /* what its own settings imply */

    backlog_t backlog;
    gate_t waiting_room;                 /* requests that may wait for an actor */
    _Atomic int64_t fetches;             /* visits that are waiting for a shard */
    _Atomic int64_t lanes_fetch_from_ms; /* later than now after a shard was slow */
    _Atomic int64_t streams;             /* long requests, in all and by a hash of their tenant */
    _Atomic int64_t streams_by_tenant[1024];
    atomic_bool was_ready;
    atomic_bool is_draining;
};

/* What the default domain's short links start with, without a final slash. */
slice_t gateway_base_url(const gateway_t *self, const cluster_t *cluster);

/* For a request that may wait for an actor. Some workers are kept free of those, so that cached
 * links are served whatever stalls. After ST_OK, call gateway_end_waiting. */
status_t gateway_begin_waiting(gateway_t *self, problem_t *problem);
void gateway_end_waiting(gateway_t *self);

#endif
