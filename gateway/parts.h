/* What a running gateway is made of, for the code that serves its requests. */
#ifndef GATEWAY_PARTS_H
#define GATEWAY_PARTS_H

#include <stdatomic.h>

#include "gateway/clicks/clicks.h"
#include "gateway/http/server.h"
#include "gateway/jobs/certificates.h"
#include "gateway/jobs/rescans.h"
#include "gateway/jobs/revocation_retry.h"
#include "gateway/jobs/safe_browsing/safe_browsing.h"
#include "gateway/gateway.h"
#include "gateway/redirect/pages.h"
#include "gateway/state/cache/cache.h"
#include "gateway/state/cache/invalidation.h"
#include "gateway/state/directory_cache.h"
#include "gateway/state/geoip.h"
#include "gateway/state/limits/click_caps.h"
#include "gateway/state/limits/limits.h"
#include "gateway/state/limits/quotas.h"
#include "gateway/state/limits/redirect_quotas.h"
#include "gateway/state/lists/lists.h"
#include "gateway/state/passwords.h"
#include "gateway/state/restore_watch.h"
#include "proto/client/id_pool.h"

struct gateway {
    const settings_t *settings;
    client_t *client;
    metrics_t *metrics;
    cache_t *cache;
    invalidation_t *followers;
    directory_cache_t *directory_cache;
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
    revocation_retry_t *revocation_retry;
    rescans_t *rescans;
    id_pool_t *ids;
    restore_watch_t *restores;
    clicks_t *clicks;
    http_server_t *server;

    arena_t arena;
    slice_t base_url; /* what its own settings imply */

    backlog_t backlog;
    _Atomic int64_t streams; /* long requests, in all and by a hash of their tenant */
    _Atomic int64_t streams_by_tenant[1024];
    atomic_bool was_ready;
    _Atomic int64_t drain_ends_ms; /* on the steady clock; 0 until it drains */
};

/* What the default domain's short links start with, without a final slash. */
slice_t gateway_base_url(const gateway_t *self, const cluster_t *cluster);

static inline bool gateway_is_draining(const gateway_t *self) {
    return self->drain_ends_ms != 0;
}

/* Whether a long request must give up, as the time for draining is nearly over. */
bool gateway_is_out_of_time(const gateway_t *self);

#endif
