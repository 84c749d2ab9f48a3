#include "actors/jobs/runner.h"

#include "actors/jobs/job.h"
#include "proto/base/log.h"
#include "proto/base/random.h"

enum { WATCH_MS = 250, RENEW_MS = 1000, CLAIM_TIMEOUT_MS = 1000, LEAVE_TIMEOUT_MS = 200 };

typedef struct {
    const job_code_t *code;
    const char *name;
    job_place_t place;
    metric_t metric;
} row_t;

#define AS_ROW(code, name, place, metric) {&(code), name, place, metric},
static const row_t rows[] = {JOBS(AS_ROW)};

typedef struct {
    job_t job;
    const row_t *row;
    atomic_bool has_failed;
    int64_t renew_at_ms;
} started_job_t;

struct job_runner {
    job_host_t host;
    started_job_t jobs[COUNT_OF(rows)];
    size_t count;
    thread_t *lease_thread;
};

static void run_job(void *context) {
    started_job_t *started = context;
    job_t *job = &started->job;
    client_t *client = job->host->client;
    arena_t arena = {0};
    for (int64_t pause_ms = 0; pause_ms != JOB_FAILED && !thread_should_stop(job->thread);) {
        uint64_t version = client_cluster_version(client);
        pause_ms = job_should_stop(job) ? HOUR_MS : started->row->code->step(job, &arena);
        arena_reset(&arena);
        if (pause_ms == JOB_AWAIT_CLUSTER)
            client_pause_until_change(client, version, job->thread);
        else if (pause_ms == JOB_FAILED)
            started->has_failed = true;
        else
            thread_pause(job->thread, pause_ms);
    }
    arena_free(&arena);
    if (started->row->code->end)
        started->row->code->end(job);
}

/* The lease counts from when the claim was sent, so it ends here before it does in the directory.
 */
static void take_reply(started_job_t *started, job_lease_t lease, int64_t sent_at_ms) {
    job_t *job = &started->job;
    bool holds = lease.holder == job->claim.claimant;
    int64_t wanted_ms =
        lease.pass_requested_ms > lease.pass_finished_ms ? lease.pass_requested_ms : 0;
    bool is_new_pass = atomic_exchange(&job->pass_wanted_ms, wanted_ms) != wanted_ms;
    bool had_lapsed = atomic_exchange(&job->held_until_ms, holds ? sent_at_ms + JOB_LEASE_MS : 0) <=
                      clock_steady_ms();
    if (holds && (had_lapsed || is_new_pass))
        thread_wake(job->thread);
    job->claim.known = lease;
    job->claim.requests_pass = false;
    started->renew_at_ms = sent_at_ms + RENEW_MS;
}

static void send_claims(job_runner_t *self, arena_t *arena, bool is_leaving) {
    started_job_t *senders[COUNT_OF(rows)];
    exchange_t exchanges[COUNT_OF(rows)];
    job_lease_t leases[COUNT_OF(rows)] = {0};
    size_t count = 0;
    int64_t now_ms = clock_steady_ms();
    for (started_job_t *each = self->jobs; each < self->jobs + self->count; each++) {
        job_claim_t *claim = &each->job.claim;
        int64_t finished_ms = each->job.pass_finished_ms;
        bool has_news = claim->requests_pass || finished_ms > claim->known.pass_finished_ms;
        claim->known.pass_finished_ms = MAX(claim->known.pass_finished_ms, finished_ms);
        claim->is_leaving = is_leaving;
        if (is_leaving || has_news || now_ms >= each->renew_at_ms) {
            exchanges[count] = EXCHANGE(JOB_CLAIM, claim, &leases[count]);
            senders[count++] = each;
        }
    }
    /* A directory of version 1 knows no leases. Until none can be left, each gateway grants its
     * own, and so runs the jobs just as the gateways of that version do. */
    bool has_leases = client_minimum_program(self->host.client) >= DEPLOYMENT_V2;
    if (has_leases && count)
        client_ask_all(self->host.client, arena, exchanges, count,
                       is_leaving ? LEAVE_TIMEOUT_MS : CLAIM_TIMEOUT_MS);
    for (size_t i = 0; i < count; i++) {
        if (!has_leases)
            job_lease_claim(&leases[i], &senders[i]->job.claim, clock_wall_ms());
        if (exchanges[i].problem.status == ST_OK)
            take_reply(senders[i], leases[i], now_ms);
    }
}

static void watch_jobs(job_runner_t *self, arena_t *arena) {
    for (started_job_t *each = self->jobs; each < self->jobs + self->count; each++) {
        const row_t *row = each->row;
        bool holds = clock_steady_ms() < each->job.held_until_ms;
        if (holds != metric_value(self->host.metrics, row->metric))
            log_info("jobs", "this gateway %s the job %s", holds ? "runs" : "no longer runs",
                     row->name);
        metric_set(self->host.metrics, row->metric, holds);
        if (row->code->watch)
            row->code->watch(&each->job, arena);
    }
}

static void keep_leases(void *context) {
    job_runner_t *self = context;
    while (!directory_cache_is_loaded(self->host.screener->directory_cache))
        if (!thread_pause(self->lease_thread, WATCH_MS))
            return;
    arena_t arena = {0};
    do {
        watch_jobs(self, &arena);
        send_claims(self, &arena, false);
        arena_reset(&arena);
    } while (thread_pause(self->lease_thread, WATCH_MS));
    send_claims(self, &arena, true);
    watch_jobs(self, &arena);
    arena_free(&arena);
}

job_runner_t *job_runner_start(job_host_t host) {
    job_runner_t *self = memory_new(sizeof *self);
    self->host = host;
    bool is_leased = host.place == JOBS_IN_ONE_GATEWAY;
    uint64_t claimant = random_id();
    for (const row_t *row = rows; row < rows + COUNT_OF(rows); row++) {
        const job_code_t *code = row->code;
        if (row->place != host.place ||
            (code->is_configured && !code->is_configured(host.settings)))
            continue;
        started_job_t *started = &self->jobs[self->count++];
        started->row = row;
        started->job = (job_t){&self->host, code->state_size ? memory_new(code->state_size) : NULL,
                               .held_until_ms = is_leased ? 0 : INT64_MAX,
                               .claim = {slice_of(row->name), .claimant = claimant}};
        if (is_leased)
            metric_set(host.metrics, row->metric, 0);
        if (code->begin)
            code->begin(&started->job);
        thread_start(&started->job.thread, row->name, run_job, started);
    }
    if (is_leased)
        thread_start(&self->lease_thread, "sw-job-leases", keep_leases, self);
    return self;
}

void job_runner_drain(job_runner_t *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        if (!self->jobs[i].row->code->runs_while_draining)
            thread_ask_to_stop(self->jobs[i].job.thread);
    thread_ask_to_stop(self->lease_thread);
}

void job_runner_stop(job_runner_t **self_p) {
    job_runner_t *self = *self_p;
    if (!self)
        return;
    job_runner_drain(self);
    thread_stop(&self->lease_thread);
    for (size_t i = 0; i < self->count; i++) {
        thread_stop(&self->jobs[i].job.thread);
        free(self->jobs[i].job.state);
    }
    free(self);
    *self_p = NULL;
}

status_t job_runner_check(const job_runner_t *self, problem_t *problem) {
    for (size_t i = 0; i < self->count; i++)
        if (self->jobs[i].has_failed)
            return problem_set(problem, ST_REFUSED, "%s", self->jobs[i].job.problem.detail);
    return ST_OK;
}
