#include "actors/jobs/regions/log_reader_thread.h"

#include <inttypes.h>

#include "actors/jobs/regions/log_reader.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"

enum {
    ASK_MS = 20000,
    RETRY_MS = 100,
    /* Lets changes gather, so that each does not cost the other region a sync of its own. */
    GATHER_MS = 20,
    CLICKS_PAUSE_MS = 250,
    /* A slot move or a failover is over by then. */
    COMPLAIN_AFTER_MS = 5000,
    SMALLEST_PAGE = 32 * 1024,
    LARGEST_PAGE = 1024 * 1024,
    QUICK_PAGE_MS = 500,
    SLOW_PAGE_MS = 1000,
};

struct log_reader_thread {
    client_t *here, *there;
    log_reader_t log_reader;
    thread_t *thread;
    problem_t problem;
    region_ownership_t region_ownership; /* of the last page */
    int64_t fetch_ms;                    /* how long that took */
    int64_t advanced_at_ms;
    bool has_complained;

    pthread_mutex_t mutex;
    progress_t progress;
};

static status_t ask_there(void *context, arena_t *arena, exchange_t *exchange) {
    log_reader_thread_t *self = context;
    int64_t asked_at_ms = clock_steady_ms();
    status_t status = client_ask(self->there, arena, exchange, ASK_MS, &self->problem);
    self->fetch_ms = clock_steady_ms() - asked_at_ms;
    return status;
}

static status_t ask_here(void *context, arena_t *arena, exchange_t *exchanges, size_t count) {
    log_reader_thread_t *self = context;
    client_ask_all(self->here, arena, exchanges, count, ASK_MS);
    status_t status = exchanges_first_failure(exchanges, count, &self->problem);
    return status == ST_OK
               ? ST_OK
               : problem_set(&self->problem, status, "in this region, %s", self->problem.detail);
}

static void log_outcome(log_reader_thread_t *self, status_t status) {
    bool is_stuck =
        status != ST_OK && clock_steady_ms() - self->advanced_at_ms >= COMPLAIN_AFTER_MS;
    if (status == ST_OK)
        self->advanced_at_ms = clock_steady_ms();
    if (is_stuck != self->has_complained)
        log_write(is_stuck ? LEVEL_WARNING : LEVEL_INFO, "regions",
                  "the %s %016" PRIx64 " of region %" PRIu64 " %s%s",
                  role_name(self->log_reader.role), self->log_reader.member,
                  self->log_reader.region,
                  is_stuck ? "cannot be followed: " : "is being followed again",
                  is_stuck ? self->problem.detail : "");
    self->has_complained = is_stuck;
}

/* A page that is long on its way holds up forwarded requests, and after three seconds passes for a
 * dead line. So pages are only as large as the line has shown it can bear. */
static void size_page(log_reader_thread_t *self, status_t status, const log_reader_news_t *news) {
    uint64_t *bytes = &self->log_reader.page_bytes;
    if (status != ST_OK)
        *bytes = SMALLEST_PAGE;
    else if (self->fetch_ms > SLOW_PAGE_MS && *bytes > SMALLEST_PAGE)
        *bytes /= 2;
    else if (self->fetch_ms < QUICK_PAGE_MS && !news->is_at_end && *bytes < LARGEST_PAGE)
        *bytes *= 2;
}

/* Returns how long to pause. */
static int64_t advance(log_reader_thread_t *self, arena_t *arena) {
    cluster_t here = client_cluster(self->here, arena), there = client_cluster(self->there, arena);
    uint64_t generation = log_reader_generation(&here, &there);
    log_reader_news_t news;
    problem_set(&self->problem, ST_MOVED, "this region's shards have not all joined");
    status_t status = log_reader_advance(&self->log_reader, arena, &here, generation, &news);
    log_outcome(self, status);
    size_page(self, status, &news);
    if (status != ST_OK)
        return RETRY_MS;
    pthread_mutex_lock(&self->mutex);
    /* A page's own duties may be newer than its last change, so the page before vouches for them.
     */
    if (news.is_at_end)
        self->progress = (progress_t){clock_steady_ms(), generation, there.map_epoch,
                                      self->region_ownership, false};
    self->progress.is_copying = news.is_copying;
    pthread_mutex_unlock(&self->mutex);
    self->region_ownership = news.region_ownership;
    return !news.is_at_end                           ? 0
           : self->log_reader.role == ROLE_ANALYTICS ? CLICKS_PAUSE_MS
                                                     : GATHER_MS;
}

static void run(void *context) {
    log_reader_thread_t *self = context;
    arena_t arena = {0};
    while (thread_pause(self->thread, advance(self, &arena)))
        arena_reset(&arena);
    arena_free(&arena);
}

log_reader_thread_t *log_reader_thread_start(client_t *here, client_t *there, uint64_t region,
                                             const member_t *actor) {
    log_reader_thread_t *self = memory_new(sizeof *self);
    self->here = here;
    self->there = there;
    self->log_reader = (log_reader_t){{self, ask_there, ask_here},
                                      region,
                                      actor->id,
                                      (role_t)actor->role,
                                      .page_bytes = SMALLEST_PAGE};
    self->advanced_at_ms = clock_steady_ms();
    pthread_mutex_init(&self->mutex, NULL);
    thread_start(&self->thread, "sw-region-log", run, self);
    return self;
}

void log_reader_thread_ask_to_stop(log_reader_thread_t *self) {
    thread_ask_to_stop(self->thread);
}

void log_reader_thread_stop(log_reader_thread_t **self_p) {
    log_reader_thread_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

progress_t log_reader_thread_progress(log_reader_thread_t *self) {
    pthread_mutex_lock(&self->mutex);
    progress_t progress = self->progress;
    pthread_mutex_unlock(&self->mutex);
    return progress;
}
