#include "actors/checker/checker.h"

#include <stdlib.h>

#include "actors/checker/link_check.h"
#include "actors/checker/policy.h"
#include "proto/base/clock.h"
#include "proto/base/random.h"
#include "proto/client/link_walk.h"
#include "proto/model/url/url.h"

enum {
    WORKERS = 8,
    MAX_JOBS = 1024,
    /* More links on one host wait for a later pass, so that a big site cannot fill the queue. */
    MAX_JOBS_PER_HOST = 64,
    POLL_MS = 100,
    PASS_PAUSE_MS = 60 * 1000,
    PASS_REST_RATIO = 20,
    TIMEOUT_MS = 2000,
};

typedef struct {
    arena_t arena;
    check_result_t result; /* its URL is empty while this entry is unused */
    slice_t host;
    bool is_taken;
} job_t;

typedef struct {
    checker_t *checker;
    thread_t *thread;
} worker_t;

struct checker {
    client_t *client;
    const settings_t *settings;
    subnets_t *allowed;
    hosts_t *hosts;
    thread_t *walker;
    worker_t workers[WORKERS];

    pthread_mutex_t lock;
    job_t jobs[MAX_JOBS];
};

/* False when the queue is full. A link that is queued already, or whose host has too many jobs,
 * is skipped. */
static bool enqueue(checker_t *self, const link_t *link, slice_t host) {
    job_t *vacant = NULL;
    size_t host_jobs = 0;
    pthread_mutex_lock(&self->lock);
    for (job_t *job = self->jobs; job < self->jobs + MAX_JOBS; job++) {
        const link_name_t *name = &job->result.name;
        if (!job->result.url.len)
            vacant = vacant ? vacant : job;
        else if (slice_equal(name->code, link->name.code) &&
                 slice_equal(name->domain, link->name.domain))
            host_jobs = MAX_JOBS_PER_HOST;
        else
            host_jobs += slice_equal(job->host, host);
    }
    if (vacant && host_jobs < MAX_JOBS_PER_HOST) {
        arena_t *arena = &vacant->arena;
        vacant->host = arena_copy(arena, host);
        vacant->result = (check_result_t){
            {arena_copy(arena, link->name.domain), arena_copy(arena, link->name.code)},
            arena_copy(arena, link->behaviour.destination_url),
            .failures_to_break = (uint64_t)self->settings->check_failures};
    }
    pthread_mutex_unlock(&self->lock);
    return vacant || host_jobs >= MAX_JOBS_PER_HOST;
}

static bool is_being_checked(const checker_t *self, slice_t host) {
    for (const job_t *job = self->jobs; job < self->jobs + MAX_JOBS; job++)
        if (job->is_taken && slice_equal(job->host, host))
            return true;
    return false;
}

static void end_job(job_t *job) {
    arena_free(&job->arena);
    *job = (job_t){0};
}

/* Takes a job whose host may be asked now. Jobs on a host that has asked for a long pause are
 * dropped, to make room. */
static job_t *take_job(checker_t *self) {
    job_t *taken = NULL;
    size_t first = random_quick() % MAX_JOBS;
    int64_t now_ms = clock_steady_ms();
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < MAX_JOBS && !taken; i++) {
        job_t *job = &self->jobs[(first + i) % MAX_JOBS];
        if (!job->result.url.len || job->is_taken)
            continue;
        int64_t wait_ms = hosts_wait_ms(self->hosts, job->host, now_ms);
        if (wait_ms > PASS_PAUSE_MS)
            end_job(job);
        else if (!wait_ms && !is_being_checked(self, job->host))
            (taken = job)->is_taken = true;
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

static int64_t check_next(void *context, arena_t *arena) {
    worker_t *worker = context;
    checker_t *self = worker->checker;
    job_t *job = take_job(self);
    if (!job)
        return POLL_MS;
    fetcher_t fetcher = {self->allowed, self->settings->check_timeout_ms, worker->thread};
    check_result_t result = job->result;
    exchange_t exchange = EXCHANGE(LINK_CHECKED, &result, NULL);
    exchange.slot = code_slot(result.name.domain, result.name.code);
    /* If the result is lost, the link stays due and the next pass checks it again. */
    if (link_check_destination(&fetcher, self->hosts, arena, &result))
        client_ask(self->client, arena, &exchange, TIMEOUT_MS, NULL);
    pthread_mutex_lock(&self->lock);
    end_job(job);
    pthread_mutex_unlock(&self->lock);
    return 0;
}

static void enqueue_if_due(checker_t *self, arena_t *arena, const link_t *link) {
    url_parts_t parts;
    if (!url_split(arena, link->behaviour.destination_url, &parts))
        return;
    if (policy_was_alive(link))
        hosts_note_reachable(self->hosts, origin_of_page(arena, &parts));
    if (policy_is_due(self->settings, link, clock_wall_ms()))
        while (!enqueue(self, link, parts.host) && thread_pause(self->walker, POLL_MS))
            continue;
}

/* Returns how long the shards were kept busy. */
static int64_t walk_all(checker_t *self, arena_t *arena) {
    int64_t busy_us = 0;
    for (link_walk_t walk = {.only_own = true};
         !link_walk_is_done(&walk) && !thread_should_stop(self->walker); arena_reset(arena)) {
        link_list_t links = {0};
        int64_t started_us = clock_steady_us();
        if (link_walk_next(&walk, self->client, arena, TIMEOUT_MS, &links, NULL) != ST_OK) {
            link_walk_skip_slot(&walk);
            continue;
        }
        busy_us += links.count ? clock_steady_us() - started_us : 0;
        for (size_t i = 0; i < links.count; i++)
            enqueue_if_due(self, arena, &links.items[i]);
    }
    return busy_us / 1000;
}

static void run_walker(void *context) {
    checker_t *self = context;
    arena_t arena = {0};
    int64_t pause_ms = MIN(self->settings->check_retry_s * SECOND_MS, PASS_PAUSE_MS);
    for (int64_t rest_ms = SECOND_MS; thread_pause(self->walker, rest_ms);)
        rest_ms = pause_ms + PASS_REST_RATIO * walk_all(self, &arena);
    arena_free(&arena);
}

checker_t *checker_start(client_t *client, const settings_t *settings, problem_t *problem) {
    subnets_t *allowed = subnets_new("--check-allow", &settings->check_allow, problem);
    if (!allowed)
        return NULL;
    checker_t *self = memory_new(sizeof *self);
    self->client = client;
    self->settings = settings;
    self->allowed = allowed;
    self->hosts = hosts_new(settings->check_host_pause_ms);
    pthread_mutex_init(&self->lock, NULL);
    thread_start(&self->walker, "sw-check-walk", run_walker, self);
    for (size_t i = 0; i < WORKERS; i++) {
        self->workers[i].checker = self;
        thread_repeat(&self->workers[i].thread, "sw-check", check_next, &self->workers[i]);
    }
    return self;
}

void checker_stop(checker_t **self_p) {
    checker_t *self = *self_p;
    if (!self)
        return;
    for (size_t i = 0; i < WORKERS; i++)
        thread_ask_to_stop(self->workers[i].thread);
    thread_stop(&self->walker);
    for (size_t i = 0; i < WORKERS; i++)
        thread_stop(&self->workers[i].thread);
    for (size_t i = 0; i < MAX_JOBS; i++)
        end_job(&self->jobs[i]);
    hosts_destroy(&self->hosts);
    subnets_destroy(&self->allowed);
    free(self);
    *self_p = NULL;
}
