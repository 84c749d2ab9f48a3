#include "gateway/api/router.h"
#include "gateway/http/listeners.h"
#include "gateway/parts.h"
#include "gateway/service/abuse/screening.h"
#include "gateway/service/dns.h"
#include "proto/model/url/url.h"

static status_t check_app_schemes(slice_t schemes, problem_t *problem) {
    while (schemes.len) {
        slice_t scheme = slice_trim(slice_cut(&schemes, ','));
        if (!url_scheme_can_be_allowed(scheme))
            return problem_set(problem, ST_BAD_REQUEST,
                               "--app-schemes: \"%.*s\" is malformed or can never be allowed; "
                               "write schemes without their colon",
                               SLICE_ARG(scheme));
    }
    return ST_OK;
}

static status_t parse_base_url(const char *typed, arena_t *arena, slice_t *base_url,
                               problem_t *problem) {
    url_parts_t parts;
    if (url_normalise(arena, slice_of(typed), &(url_policy_t){0}, base_url, problem) != ST_OK)
        return problem_set(problem, ST_BAD_REQUEST, "--base-url: %s", problem->detail);
    if (!url_split(arena, *base_url, &parts) || !slice_is(parts.path, "/") ||
        slice_has(*base_url, '?') || slice_has(*base_url, '#'))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--base-url must be http:// or https:// and a host, with no path, such "
                           "as https://sho.rt");
    while (slice_ends_with(*base_url, SLICE("/")))
        base_url->len--;
    return ST_OK;
}

status_t gateway_check_settings(const settings_t *settings, arena_t *arena, slice_t *base_url,
                                problem_t *problem) {
    listen_address_t address;
    TRY(listeners_check_settings(settings, problem));
    TRY(listen_address_parse("--listen", listen_first(settings), &address, problem));
    TRY(check_app_schemes(slice_of(settings->app_schemes), problem));
    TRY(dns_check_resolver(settings->dns_resolver, problem));
    TRY(certificates_check_settings(settings, arena, problem));
    if (settings->country_header[0] && !settings->trusted_proxy.count)
        return problem_set(
            problem, ST_BAD_REQUEST,
            "--country-header counts only from a trusted proxy; name that with --trusted-proxy");
    if (settings->base_url[0])
        return parse_base_url(settings->base_url, arena, base_url, problem);
    *base_url = arena_printf(arena, "http://localhost:%u", address.port);
    return ST_OK;
}

static status_t start_parts(gateway_t *self, const char *directory, problem_t *problem) {
    const settings_t *settings = self->settings;
    TRY(gateway_check_settings(settings, &self->arena, &self->base_url, problem));
    self->proxies = subnets_new("--trusted-proxy", &settings->trusted_proxy, problem);
    if (self->proxies && settings->geoip[0])
        self->geoip = geoip_open(settings->geoip, problem);
    if (!self->proxies || (settings->geoip[0] && !self->geoip))
        return problem->status;
    self->pages = pages_load(settings->pages, self->metrics, problem);
    self->lists = self->pages ? lists_start(settings, LISTS_POLL_MS, self->metrics, problem) : NULL;
    if (!self->lists)
        return problem->status;
    self->limits = limits_new(settings, self->metrics);
    self->quotas = quotas_new(self->client, settings->actor_timeout_ms);
    self->passwords = passwords_new();
    self->directory_cache =
        directory_cache_start(self->client, settings->key_grace_s * SECOND_MS, self->metrics);
    self->cache = cache_new((size_t)settings->cache_mb << 20, self->metrics);
    self->redirect_quotas =
        redirect_quotas_start(self->client, self->directory_cache, self->metrics);
    self->click_caps = click_caps_start(self->client, self->cache, self->metrics);
    self->followers = invalidation_start(self->client, self->cache, self->metrics);
    self->ids = id_pool_start(self->client, self->metrics);
    self->restores = restore_watch_start(self->client, self->cache, self->ids);
    TRY(safe_browsing_start(settings, self->metrics, screening_take_threat, self,
                            &self->safe_browsing, problem));
    self->certificates = certificates_start(self);
    self->revocation_retry = revocation_retry_start(self);
    self->rescans = rescans_start(self, directory);
    self->clicks = clicks_start(self->client, settings, self->metrics, directory, problem);
    if (self->clicks)
        self->server = http_server_start(settings, self->metrics, router_handlers(self),
                                         &self->backlog, problem);
    return self->server ? ST_OK : problem->status;
}

gateway_t *gateway_start(client_t *client, const settings_t *settings, const char *directory,
                         problem_t *problem) {
    gateway_t *self = memory_new(sizeof *self);
    self->settings = settings;
    self->client = client;
    self->metrics = metrics_new(ROLE_GATEWAY);
    metric_set(self->metrics, METRIC_PROGRAM_VERSION, (int64_t)program_version);
    if (start_parts(self, directory, problem) != ST_OK)
        gateway_stop(&self);
    return self;
}

void gateway_stop(gateway_t **self_p) {
    gateway_t *self = *self_p;
    if (!self)
        return;
    /* A little before the server cuts clients off, so that they are told why. */
    self->drain_ends_ms = clock_steady_ms() + self->settings->drain_ms * 9 / 10;
    certificates_stop(&self->certificates);
    http_server_stop(&self->server);
    clicks_stop(&self->clicks);
    rescans_stop(&self->rescans);
    revocation_retry_stop(&self->revocation_retry);
    safe_browsing_stop(&self->safe_browsing);
    lists_stop(&self->lists);
    click_caps_stop(&self->click_caps);
    redirect_quotas_stop(&self->redirect_quotas);
    restore_watch_stop(&self->restores);
    id_pool_stop(&self->ids);
    invalidation_stop(&self->followers);
    directory_cache_stop(&self->directory_cache);
    cache_destroy(&self->cache);
    passwords_destroy(&self->passwords);
    quotas_destroy(&self->quotas);
    limits_destroy(&self->limits);
    pages_destroy(&self->pages);
    geoip_close(&self->geoip);
    subnets_destroy(&self->proxies);
    metrics_destroy(&self->metrics);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static bool knows_admin_key(gateway_t *self) {
    arena_t arena = {0};
    bool knows = client_cluster(self->client, &arena).admin_key_hash.len > 0;
    arena_free(&arena);
    return knows;
}

bool gateway_is_ready(gateway_t *self) {
    if (!self->was_ready && invalidation_is_ready(self->followers) &&
        id_pool_has_leased(self->ids) && redirect_quotas_are_ready(self->redirect_quotas) &&
        directory_cache_is_loaded(self->directory_cache) &&
        region_ownership_are_taken(client_region_ownership(self->client)) && knows_admin_key(self))
        self->was_ready = true;
    return self->was_ready && !gateway_is_draining(self);
}

bool gateway_is_out_of_time(const gateway_t *self) {
    return gateway_is_draining(self) && clock_steady_ms() >= self->drain_ends_ms;
}

slice_t gateway_base_url(const gateway_t *self, const cluster_t *cluster) {
    return self->settings->base_url[0] || !cluster->base_url.len ? self->base_url
                                                                 : cluster->base_url;
}
