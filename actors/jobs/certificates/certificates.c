#include "actors/jobs/certificates/certificates.h"

#include <curl/curl.h>
#include <unistd.h>

#include "actors/jobs/certificates/handshake.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/table.h"

/* Each look at a failing name has the proxy ask its authority again, and those limit failures. */
enum { LOOK_MS = 500, RETRIES_IN_A_PERIOD = 12, SOON_DAYS = 7 };

typedef struct {
    int64_t due_at_ms, retry_ms;
} schedule_t;

struct certificates {
    screener_t *screener;
    metrics_t *metrics;
    thread_t *thread;
    table_t *schedules; /* by domain */
    arena_t arena;
    struct {
        domain_t *items;
        size_t count;
    } domains;
};

status_t certificates_check_settings(const settings_t *settings, arena_t *arena,
                                     problem_t *problem) {
    endpoint_t proxy;
    if (settings->tls_proxy[0] &&
        (endpoint_parse(arena_printf(arena, "tcp://%s", settings->tls_proxy), &proxy, problem) !=
             ST_OK ||
         !endpoint_port(&proxy)))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--tls-proxy must be a host and a port, such as 127.0.0.1:443");
    if (settings->tls_ca_file[0] && access(settings->tls_ca_file, R_OK) != 0)
        return problem_set(problem, ST_BAD_REQUEST, "--tls-ca-file: cannot read %s",
                           settings->tls_ca_file);
    return ST_OK;
}

static void collect(slice_t record, void *context) {
    certificates_t *self = context;
    domain_t domain;
    if (DECODE(&self->arena, domain, arena_copy(&self->arena, record), &domain) &&
        domain.tenant_id.len)
        LIST_ADD(&self->arena, self->domains) = domain;
}

static bool record(certificates_t *self, arena_t *arena, domain_t *domain, certificate_t seen) {
    seen.expires_at_ms =
        seen.expires_at_ms ? seen.expires_at_ms : domain->certificate.expires_at_ms;
    return slice_equal(ENCODE(arena, certificate, &seen),
                       ENCODE(arena, certificate, &domain->certificate)) ||
           client_ask(
               self->screener->client, arena,
               &EXCHANGE(DOMAIN_CERTIFY, (&(domain_t){domain->domain, .certificate = seen}), NULL),
               self->screener->settings->actor_timeout_ms, NULL) == ST_OK;
}

static void check(certificates_t *self, domain_t *domain, schedule_t *schedule) {
    const settings_t *settings = self->screener->settings;
    int64_t period_ms = settings->tls_check_s * SECOND_MS;
    arena_t arena = {0};
    if (domain->certificate.state == CERT_UNKNOWN)
        record(self, &arena, domain, (certificate_t){.state = CERT_PENDING});
    certificate_t seen = handshake_try(settings, &arena, domain->domain, self->thread);
    if (seen.state == CERT_UNKNOWN && !thread_should_stop(self->thread))
        log_rarely(LEVEL_WARNING, "domains", "cannot look at the certificates of --tls-proxy: %.*s",
                   SLICE_ARG(seen.error));
    bool is_well = seen.state != CERT_UNKNOWN && record(self, &arena, domain, seen) &&
                   seen.state == CERT_ACTIVE;
    int64_t retry_ms = seen.state == CERT_FAILED && schedule->retry_ms
                           ? 2 * schedule->retry_ms
                           : period_ms / RETRIES_IN_A_PERIOD;
    schedule->retry_ms = is_well ? 0 : retry_ms < period_ms ? retry_ms : period_ms;
    schedule->due_at_ms = clock_steady_ms() + (is_well ? period_ms : schedule->retry_ms);
    arena_free(&arena);
}

static void measure(const certificates_t *self) {
    int64_t failing = 0, expiring = 0, soon_ms = clock_wall_ms() + SOON_DAYS * DAY_MS;
    for (size_t i = 0; i < self->domains.count; i++) {
        const certificate_t *certificate = &self->domains.items[i].certificate;
        failing += certificate->state == CERT_FAILED;
        expiring += certificate->state == CERT_ACTIVE && certificate->expires_at_ms < soon_ms;
    }
    metric_set(self->metrics, METRIC_CERTIFICATES_FAILED, failing);
    metric_set(self->metrics, METRIC_CERTIFICATES_EXPIRING, expiring);
}

/* Returns when the next is due. Schedules of domains that are gone are dropped on the way. */
static int64_t check_due(certificates_t *self) {
    table_t *kept = table_new(free);
    int64_t next_ms = INT64_MAX;
    for (size_t i = 0; i < self->domains.count && !thread_should_stop(self->thread); i++) {
        domain_t *domain = &self->domains.items[i];
        const schedule_t *known = table_get(self->schedules, domain->domain);
        schedule_t *schedule = memory_new(sizeof *schedule);
        if (known && (domain->certificate.state != CERT_UNKNOWN || known->retry_ms))
            *schedule = *known;
        if (schedule->due_at_ms <= clock_steady_ms())
            check(self, domain, schedule);
        next_ms = schedule->due_at_ms < next_ms ? schedule->due_at_ms : next_ms;
        table_put(kept, domain->domain, schedule);
    }
    table_destroy(&self->schedules);
    self->schedules = kept;
    return next_ms;
}

static void run(void *context) {
    certificates_t *self = context;
    directory_cache_t *directory_cache = self->screener->directory_cache;
    uint64_t edition = 0;
    for (int64_t due_at_ms = 0; thread_pause(self->thread, LOOK_MS);) {
        if (!directory_cache_is_loaded(self->screener->directory_cache) ||
            (edition == directory_cache_edition(directory_cache) && clock_steady_ms() < due_at_ms))
            continue;
        edition = directory_cache_edition(directory_cache);
        self->domains.count = 0;
        self->domains.items = NULL;
        directory_cache_visit(directory_cache, account_key(&self->arena, ACCOUNT_HOST, SLICE("")),
                              collect, self);
        measure(self);
        due_at_ms = check_due(self);
        arena_reset(&self->arena);
    }
}

certificates_t *certificates_start(screener_t *screener, metrics_t *metrics) {
    if (!screener->settings->tls_proxy[0])
        return NULL;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    certificates_t *self = memory_new(sizeof *self);
    self->screener = screener;
    self->metrics = metrics;
    self->schedules = table_new(free);
    thread_start(&self->thread, "sw-certificates", run, self);
    return self;
}

void certificates_stop(certificates_t **self_p) {
    certificates_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    table_destroy(&self->schedules);
    arena_free(&self->arena);
    curl_global_cleanup();
    free(self);
    *self_p = NULL;
}
