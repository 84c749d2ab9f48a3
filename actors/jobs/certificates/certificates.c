#include "actors/jobs/certificates/certificates.h"

#include <unistd.h>

#include "actors/jobs/job.h"
#include "proto/base/hash_table.h"
#include "proto/base/http_client.h"
#include "proto/base/log.h"

/* Each check of a failing name makes the proxy ask its certificate authority again, and authorities
 * limit failures. */
enum { POLL_MS = 500, RECOUNT_MS = 60000, RETRIES_IN_A_PERIOD = 12, SOON_DAYS = 7 };

/* Long enough for a first certificate to be issued. */
enum { HANDSHAKE_MS = 30000 };

typedef struct {
    int64_t due_at_ms, retry_ms;
} schedule_t;

typedef struct {
    hash_table_t *schedules; /* by domain */
    uint64_t edition;        /* of the directory's copy, at the last round */
    int64_t due_at_ms;

    /* For `watch`. */
    uint64_t counted_edition;
    int64_t count_at_ms;
} certificates_t;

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

static int64_t expiry_of(CURL *curl) {
    const slice_t label = SLICE("Expire date:");
    struct curl_certinfo *chain = NULL;
    if (curl_easy_getinfo(curl, CURLINFO_CERTINFO, &chain) != CURLE_OK || !chain ||
        chain->num_of_certs < 1)
        return 0;
    for (const struct curl_slist *line = chain->certinfo[0]; line; line = line->next) {
        time_t expiry = slice_starts_with(slice_of(line->data), label)
                            ? curl_getdate(line->data + label.len, NULL)
                            : -1;
        if (expiry > 0)
            return expiry * SECOND_MS;
    }
    return 0;
}

static certificate_t certificate_of(CURL *curl, CURLcode result) {
    if (result == CURLE_OK)
        return (certificate_t){CERT_ACTIVE, .expires_at_ms = expiry_of(curl)};
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return (certificate_t){
            CERT_FAILED,
            .error = SLICE("The certificate is not trusted, has expired or is for another name")};
    if (result == CURLE_SSL_CONNECT_ERROR || result == CURLE_OPERATION_TIMEDOUT)
        return (certificate_t){CERT_FAILED,
                               .error = SLICE("No certificate could be issued. Check that the "
                                              "name's A and AAAA records lead to this service")};
    return (certificate_t){CERT_UNKNOWN, .error = slice_of(curl_easy_strerror(result))};
}

/* Finds out which certificate --tls-proxy offers for a name, which makes a proxy that gets them on
 * demand get one. CERT_UNKNOWN if it cannot be reached, or `thread` is to stop. */
static certificate_t try_handshake(const settings_t *settings, arena_t *arena, slice_t name,
                                   const thread_t *thread) {
    http_client_t http;
    http_client_open(&http, 0);
    CURL *curl = http.curl;
    struct curl_slist *connect_to =
        curl_slist_append(NULL, arena_printf(arena, "::%s", settings->tls_proxy).ptr);
    curl_easy_setopt(curl, CURLOPT_URL, arena_printf(arena, "https://%.*s/", SLICE_ARG(name)).ptr);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_CERTINFO, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (settings->tls_ca_file[0])
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->tls_ca_file);
    certificate_t found = certificate_of(curl, http_client_perform(&http, HANDSHAKE_MS, thread));
    http_client_close(&http);
    curl_slist_free_all(connect_to);
    return found;
}

static bool record(job_t *job, arena_t *arena, const domain_t *domain, certificate_t seen) {
    if (!seen.expires_at_ms)
        seen.expires_at_ms = domain->certificate.expires_at_ms;
    if (slice_equal(ENCODE(arena, certificate, &seen),
                    ENCODE(arena, certificate, &domain->certificate)))
        return true;
    domain_t update = {domain->domain, .certificate = seen};
    return !job_should_stop(job) &&
           job_ask(job, arena, &EXCHANGE(DOMAIN_CERTIFY, &update, NULL)) == ST_OK;
}

static void check(job_t *job, arena_t *arena, const domain_t *domain, schedule_t *schedule) {
    int64_t period_ms = job->host->settings->tls_check_s * SECOND_MS;
    if (domain->certificate.state == CERT_UNKNOWN)
        record(job, arena, domain, (certificate_t){.state = CERT_PENDING});
    certificate_t seen = try_handshake(job->host->settings, arena, domain->domain, job->thread);
    if (seen.state == CERT_UNKNOWN && !job_should_stop(job))
        log_rarely(LEVEL_WARNING, "domains", "cannot look at the certificates of --tls-proxy: %.*s",
                   SLICE_ARG(seen.error));
    bool is_good =
        seen.state != CERT_UNKNOWN && record(job, arena, domain, seen) && seen.state == CERT_ACTIVE;
    int64_t retry_ms = seen.state == CERT_FAILED && schedule->retry_ms
                           ? 2 * schedule->retry_ms
                           : period_ms / RETRIES_IN_A_PERIOD;
    schedule->retry_ms = is_good ? 0 : MIN(retry_ms, period_ms);
    schedule->due_at_ms = clock_steady_ms() + (is_good ? period_ms : schedule->retry_ms);
}

/* Builds the table of schedules anew, which drops those of domains that are gone. */
static int64_t check_due_domains(job_t *job, arena_t *arena) {
    certificates_t *self = job->state;
    uint64_t edition = directory_cache_edition(job->host->screener->directory_cache);
    if (edition == self->edition && clock_steady_ms() < self->due_at_ms)
        return POLL_MS;
    hash_table_t *kept = hash_table_new(free);
    self->edition = edition;
    self->due_at_ms = INT64_MAX;
    bytes_list_t records = job_records(job, arena, ACCOUNT_HOST);
    for (size_t i = 0; i < records.count; i++) {
        domain_t domain;
        if (!DECODE(arena, domain, records.items[i], &domain) || !domain.tenant_id.len)
            continue;
        const schedule_t *known = hash_table_get(self->schedules, domain.domain);
        schedule_t *schedule = memory_new(sizeof *schedule);
        if (known && (domain.certificate.state != CERT_UNKNOWN || known->retry_ms))
            *schedule = *known;
        if (schedule->due_at_ms <= clock_steady_ms() && !job_should_stop(job))
            check(job, arena, &domain, schedule);
        self->due_at_ms = MIN(self->due_at_ms, schedule->due_at_ms);
        hash_table_put(kept, domain.domain, schedule);
    }
    hash_table_destroy(&self->schedules);
    self->schedules = kept;
    return POLL_MS;
}

/* Every gateway with --tls-proxy reports these, whichever of them makes the checks. */
static void count_troubled_domains(job_t *job, arena_t *arena) {
    certificates_t *self = job->state;
    uint64_t edition = directory_cache_edition(job->host->screener->directory_cache);
    if (edition == self->counted_edition && clock_steady_ms() < self->count_at_ms)
        return;
    self->counted_edition = edition;
    self->count_at_ms = clock_steady_ms() + RECOUNT_MS;
    int64_t failing = 0, expiring = 0, soon_ms = clock_wall_ms() + SOON_DAYS * DAY_MS;
    bytes_list_t records = job_records(job, arena, ACCOUNT_HOST);
    for (size_t i = 0; i < records.count; i++) {
        domain_t domain;
        if (!DECODE(arena, domain, records.items[i], &domain) || !domain.tenant_id.len)
            continue;
        failing += domain.certificate.state == CERT_FAILED;
        expiring +=
            domain.certificate.state == CERT_ACTIVE && domain.certificate.expires_at_ms < soon_ms;
    }
    metric_set(job->host->metrics, METRIC_CERTIFICATES_FAILED, failing);
    metric_set(job->host->metrics, METRIC_CERTIFICATES_EXPIRING, expiring);
}

static bool has_proxy(const settings_t *settings) {
    return settings->tls_proxy[0];
}

static void begin(job_t *job) {
    ((certificates_t *)job->state)->schedules = hash_table_new(free);
}

static void end(job_t *job) {
    hash_table_destroy(&((certificates_t *)job->state)->schedules);
}

const job_code_t certificates_job = {
    sizeof(certificates_t),         check_due_domains, has_proxy, begin, end,
    .watch = count_troubled_domains};
