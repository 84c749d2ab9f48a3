#include "actors/jobs/regions/peer_region.h"

#include <inttypes.h>

#include "actors/jobs/regions/log_reader.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"

enum {
    ASK_MS = 20000,
    RETRY_MS = 100,
    /* Lets changes collect into one page, so that each does not cost a sync of its own. */
    BATCH_MS = 20,
    CLICKS_PAUSE_MS = 250,
    /* A slot move or a failover is over by then. */
    WARN_AFTER_MS = 5000,
    SMALLEST_PAGE = 32 * 1024,
    LARGEST_PAGE = 1024 * 1024,
    QUICK_PAGE_MS = 500,
    SLOW_PAGE_MS = 1000,
};

/* The last time that this region had all that an actor had. Zeroed before the first. */
typedef struct {
    int64_t at_ms; /* on the steady clock */
    uint64_t generation;
    uint64_t map_epoch;                  /* of the actor's region */
    region_ownership_t region_ownership; /* what the actor knew to be handed over before that */
    bool is_copying;                     /* at present */
} reader_progress_t;

/* What one actor's thread works with. Other threads read only `progress`. */
typedef struct {
    client_t *here, *there;
    log_reader_t log_reader;
    problem_t problem;
    region_ownership_t region_ownership; /* of the last page */
    int64_t fetch_ms;                    /* how long that page took */
    int64_t advanced_at_ms;
    bool has_warned;

    pthread_mutex_t mutex;
    reader_progress_t progress;
} reader_t;

static status_t ask_there(void *context, arena_t *arena, exchange_t *exchange) {
    reader_t *self = context;
    int64_t asked_at_ms = clock_steady_ms();
    status_t status = client_ask(self->there, arena, exchange, ASK_MS, &self->problem);
    self->fetch_ms = clock_steady_ms() - asked_at_ms;
    return status;
}

static status_t ask_here(void *context, arena_t *arena, exchange_t *exchanges, size_t count) {
    reader_t *self = context;
    client_ask_all(self->here, arena, exchanges, count, ASK_MS);
    status_t status = exchanges_first_failure(exchanges, count, &self->problem);
    return status == ST_OK
               ? ST_OK
               : problem_set(&self->problem, status, "in this region, %s", self->problem.detail);
}

static void log_outcome(reader_t *self, status_t status) {
    bool is_stuck = status != ST_OK && clock_steady_ms() - self->advanced_at_ms >= WARN_AFTER_MS;
    if (status == ST_OK)
        self->advanced_at_ms = clock_steady_ms();
    if (is_stuck != self->has_warned)
        log_write(is_stuck ? LEVEL_WARNING : LEVEL_INFO, "regions",
                  "the %s %016" PRIx64 " of region %" PRIu64 " %s%s",
                  role_name(self->log_reader.role), self->log_reader.member,
                  self->log_reader.region,
                  is_stuck ? "cannot be followed: " : "is being followed again",
                  is_stuck ? self->problem.detail : "");
    self->has_warned = is_stuck;
}

/* A page that is slow to arrive holds up forwarded requests, and after three seconds the connection
 * is taken to be dead. So pages grow only while they arrive quickly. */
static void adjust_page_size(reader_t *self, status_t status, bool is_at_end) {
    uint64_t *bytes = &self->log_reader.page_bytes;
    if (status != ST_OK)
        *bytes = SMALLEST_PAGE;
    else if (self->fetch_ms > SLOW_PAGE_MS && *bytes > SMALLEST_PAGE)
        *bytes /= 2;
    else if (self->fetch_ms < QUICK_PAGE_MS && !is_at_end && *bytes < LARGEST_PAGE)
        *bytes *= 2;
}

static int64_t read_page(void *state, arena_t *arena) {
    reader_t *self = state;
    cluster_t here = client_cluster(self->here, arena), there = client_cluster(self->there, arena);
    uint64_t generation = log_reader_generation(&here, &there);
    log_reader_news_t news;
    problem_set(&self->problem, ST_MOVED, "this region's shards have not all joined");
    status_t status = log_reader_advance(&self->log_reader, arena, &here, generation, &news);
    log_outcome(self, status);
    adjust_page_size(self, status, news.is_at_end);
    if (status != ST_OK)
        return RETRY_MS;
    pthread_mutex_lock(&self->mutex);
    /* A page may show a handover that came after its last change, so only the handovers of the
     * page before it count. */
    if (news.is_at_end)
        self->progress = (reader_progress_t){clock_steady_ms(), generation, there.map_epoch,
                                             self->region_ownership, false};
    self->progress.is_copying = news.is_copying;
    pthread_mutex_unlock(&self->mutex);
    self->region_ownership = news.region_ownership;
    if (!news.is_at_end)
        return 0;
    return self->log_reader.role == ROLE_ANALYTICS ? CLICKS_PAUSE_MS : BATCH_MS;
}

/* A shard that gets a slot logs all of its records, so a shard without slots need not be read. */
static bool is_followed(const cluster_t *there, const member_t *member) {
    if (member->role != ROLE_SHARD)
        return member->role == ROLE_DIRECTORY || member->role == ROLE_ANALYTICS;
    slot_set_t slots = cluster_slots_of(there, member->id);
    return slot_set_count(&slots) > 0;
}

static void *begin_reader(void *context, const member_t *actor) {
    const peer_region_t *peer = context;
    reader_t *self = memory_new(sizeof *self);
    self->here = peer->here;
    self->there = peer->there;
    self->log_reader = (log_reader_t){{self, ask_there, ask_here},
                                      peer->number,
                                      actor->id,
                                      (role_t)actor->role,
                                      .page_bytes = SMALLEST_PAGE};
    self->advanced_at_ms = clock_steady_ms();
    pthread_mutex_init(&self->mutex, NULL);
    return self;
}

static void end_reader(void *state) {
    pthread_mutex_destroy(&((reader_t *)state)->mutex);
    free(state);
}

static const follower_class_t readers = {"sw-region-log", is_followed, begin_reader, read_page,
                                         end_reader};

peer_progress_t peer_region_update(peer_region_t *self, client_t *client, arena_t *arena,
                                   const cluster_t *here, const region_t *region) {
    int64_t now_ms = clock_steady_ms();
    uint64_t own = here->region_ownership.own;
    if (self->deployment != region->deployment) {
        peer_region_stop(self);
        *self = (peer_region_t){region->number, region->deployment, client,
                                .readers = {&readers, self}, .complete_at_ms = now_ms};
    }
    self->there = client_of_region(client, region->number);
    cluster_t there = self->there ? client_cluster(self->there, arena) : (cluster_t){0};
    bool is_known = there.deployment == region->deployment && there.map_epoch;
    const region_t *listed = regions_find(there.regions, own);
    peer_progress_t all = {.status.number = region->number,
                           .is_caught_up = is_known,
                           .knows_handover = is_known,
                           .knows_restore = listed && listed->last_restore == here->last_restore,
                           .takeovers = there.takeovers};
    if (is_known)
        follower_set_match(&self->readers, &there);
    int64_t oldest_ms = is_known ? now_ms : 0;
    for (size_t i = 0; is_known && i < self->readers.count; i++) {
        reader_t *reader = self->readers.items[i].state;
        pthread_mutex_lock(&reader->mutex);
        reader_progress_t progress = reader->progress;
        pthread_mutex_unlock(&reader->mutex);
        role_t role = reader->log_reader.role;
        oldest_ms = progress.at_ms < oldest_ms ? progress.at_ms : oldest_ms;
        all.status.is_copying |= progress.is_copying;
        all.is_caught_up &=
            role == ROLE_ANALYTICS || (progress.at_ms && progress.map_epoch == there.map_epoch &&
                                       progress.generation == log_reader_generation(here, &there));
        all.knows_handover &=
            role != ROLE_SHARD || region_is_handed_over(progress.region_ownership, own);
    }
    all.knows_handover &= all.is_caught_up && region_is_handed_over(there.region_ownership, own);
    self->complete_at_ms = oldest_ms > self->complete_at_ms ? oldest_ms : self->complete_at_ms;
    all.status.lag_ms = now_ms - self->complete_at_ms;
    return all;
}

void peer_region_stop(peer_region_t *self) {
    follower_set_stop(&self->readers);
    self->deployment = 0;
}
