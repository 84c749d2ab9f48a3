#include "actors/jobs/regions/region_sync.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "actors/jobs/regions/peer_region.h"
#include "actors/jobs/regions/probes.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"

enum { ASK_MS = 2000, ROUND_MS = 100 };

struct region_sync {
    network_t *network;
    client_t *client;
    const settings_t *settings;
    endpoint_t endpoint;
    thread_t *thread;
    probes_t *probes;
    peer_region_t peer_regions[REGION_COUNT];
    problem_t problem;
    atomic_bool has_failed;
};

typedef struct {
    region_sync_t *region_sync;
    arena_t *arena;
    cluster_t here;
    client_t *to_home; /* NULL at home, and until that is found */
    region_news_t news;
    peer_report_t report;
    peer_progress_t home;
    /* All that the others have; and they follow no region that is gone, nor an old copy of this. */
    bool has_all;
} round_t;

static status_t ask(const round_t *self, client_t *client, exchange_t exchange) {
    return client_ask(client, self->arena, &exchange, ASK_MS, &self->region_sync->problem);
}

static status_t check_number(const round_t *self) {
    uint64_t own = self->here.region_ownership.own;
    if (own == (uint64_t)self->region_sync->settings->region)
        return ST_OK;
    return problem_set(&self->region_sync->problem, ST_REFUSED,
                       "this data is region %" PRIu64 "'s, so start it with --region %" PRIu64
                       ". A new region needs an empty --data",
                       own, own);
}

/* Home's word counts at once, so that nothing comes from a region after this one says it is gone.
 */
static bool is_followed(const round_t *self, const region_t *region) {
    const region_t *at_home = region ? regions_find(self->news.home.regions, region->number) : NULL;
    return region && region_is_live(region) && region->number != self->here.region_ownership.own &&
           regions_find(self->here.regions, self->here.region_ownership.own) &&
           (!at_home || (at_home->deployment == region->deployment && region_is_live(at_home)));
}

static void follow_peer_regions(round_t *self) {
    self->has_all = true;
    for (unsigned number = 0; number < REGION_COUNT; number++) {
        const region_t *region = regions_find(self->here.regions, number);
        peer_region_t *peer_region = &self->region_sync->peer_regions[number];
        if (!is_followed(self, region)) {
            peer_region_stop(peer_region);
            continue;
        }
        peer_progress_t progress = peer_region_update(peer_region, self->region_sync->client,
                                                      self->arena, &self->here, region);
        LIST_ADD(self->arena, self->report.peers) = progress.status;
        self->has_all &=
            progress.is_caught_up && progress.knows_restore &&
            (self->here.region_ownership.own || progress.takeovers >= self->here.takeovers);
        if (number == HOME_REGION)
            self->home = progress;
    }
}

/* A backup has the same deployment id as its original, so home alone could not refuse it. */
static status_t check_original_is_gone(const round_t *self, const region_t *listed) {
    endpoint_t endpoint;
    TRY(endpoint_parse(listed->endpoints.items[0], &endpoint, &self->region_sync->problem));
    client_t *client = client_start(self->region_sync->network, &endpoint, 0);
    cluster_t there = {0};
    ask(self, client, EXCHANGE(CLUSTER_WATCH, NULL, &there));
    client_stop(&client);
    if (there.deployment != self->here.deployment || there.last_restore == self->here.last_restore)
        return ST_OK;
    return problem_set(&self->region_sync->problem, ST_REFUSED,
                       "this is a restored backup of region %" PRIu64 ", which still runs at %s. "
                       "Stop that for good first; or, to try the backup out, leave out --peer",
                       listed->number, endpoint.text);
}

/* Whenever home's list does not say what it should, which it also may not after a restore. */
static status_t apply_at_home(const round_t *self) {
    const cluster_t *here = &self->here;
    slice_t endpoint = slice_of(self->region_sync->endpoint.text);
    bool is_filled = region_has_own_share(here->region_ownership) || self->home.is_caught_up;
    region_t wanted = cluster_as_region(here);
    wanted.state = is_filled ? REGION_ACTIVE : REGION_FILLING;
    wanted.endpoints = (text_list_t){&endpoint, 1};
    const region_t *listed = regions_find(self->news.home.regions, wanted.number);
    if (!self->news.home.version)
        return ST_OK;
    if (listed && listed->deployment == wanted.deployment && region_is_live(listed) &&
        listed->endpoints.count) {
        if (listed->last_restore == wanted.last_restore && listed->state >= wanted.state &&
            slice_equal(listed->endpoints.items[0], endpoint))
            return ST_OK;
        if (listed->last_restore != wanted.last_restore && wanted.is_recovering)
            TRY(check_original_is_gone(self, listed));
    }
    return ask(self, self->to_home, EXCHANGE(REGION_JOIN, &wanted, NULL));
}

static status_t finish_takeovers(const round_t *self) {
    for (size_t i = 0; self->has_all && i < self->here.regions.count; i++) {
        region_t region = self->here.regions.items[i];
        if (region.state != REGION_GONE)
            continue;
        region.state = REGION_TAKEN_OVER;
        TRY(ask(self, self->region_sync->client, EXCHANGE(REGION_END, &region, NULL)));
        log_info("regions", "home now decides the codes of region %" PRIu64, region.number);
    }
    return ST_OK;
}

static status_t tell_directory(round_t *self) {
    region_ownership_t region_ownership = self->here.region_ownership;
    self->news.may_take_share = self->home.knows_handover;
    self->news.has_recovered = self->has_all;
    TRY(ask(self, self->region_sync->client, EXCHANGE(PEERS_REPORT, &self->report, NULL)));
    TRY(ask(self, self->region_sync->client, EXCHANGE(REGION_NEWS, &self->news, NULL)));
    if (self->news.may_take_share && !region_has_own_share(region_ownership))
        log_info("regions",
                 "region %" PRIu64 " has filled itself from home, and now decides its own codes",
                 region_ownership.own);
    if (self->news.has_recovered && region_ownership.is_recovering)
        log_info("regions",
                 "this region has caught up with the others after its restore, and decides again");
    return ST_OK;
}

static status_t run_round(region_sync_t *self, arena_t *arena) {
    round_t round = {.region_sync = self, .arena = arena};
    /* The client's copy may not show the last round's news yet. */
    TRY(ask(&round, self->client, EXCHANGE(CLUSTER_WATCH, NULL, &round.here)));
    if (!round.here.version)
        return ST_OK;
    TRY(check_number(&round));
    if (!self->probes)
        self->probes = probes_new(self->network, self->settings, &round.here);
    TRY(probes_run(self->probes, arena, &round.here, &self->problem));
    round.news.reached = probes_reached(self->probes, arena);
    bool is_home = round.here.region_ownership.own == HOME_REGION;
    round.to_home = is_home ? NULL : client_of_region(self->client, HOME_REGION);
    if (round.to_home)
        round.news.home = client_cluster(round.to_home, arena);
    if (!is_home && round.news.reached.count == self->settings->peer.count &&
        !regions_find(round.news.reached, HOME_REGION))
        log_rarely(LEVEL_ERROR, "regions",
                   "no --peer is home, so this region is cut off; add the --bind of region 0");
    follow_peer_regions(&round);
    TRY(tell_directory(&round));
    return is_home ? finish_takeovers(&round) : apply_at_home(&round);
}

static void run(void *context) {
    region_sync_t *self = context;
    arena_t arena = {0};
    do {
        self->has_failed = run_round(self, &arena) == ST_REFUSED;
        arena_reset(&arena);
    } while (!self->has_failed && thread_pause(self->thread, ROUND_MS));
    arena_free(&arena);
    for (size_t i = 0; i < REGION_COUNT; i++)
        follower_set_ask_to_stop(&self->peer_regions[i].readers);
    for (size_t i = 0; i < REGION_COUNT; i++)
        peer_region_stop(&self->peer_regions[i]);
    probes_destroy(&self->probes);
}

bool region_sync_is_needed(client_t *client, const settings_t *settings) {
    return settings->peer.count || client_region_ownership(client).own ||
           client_knows_regions(client);
}

region_sync_t *region_sync_start(network_t *network, client_t *client, const settings_t *settings,
                                 const endpoint_t *endpoint) {
    region_sync_t *self = memory_new(sizeof *self);
    self->network = network;
    self->client = client;
    self->settings = settings;
    self->endpoint = *endpoint;
    thread_start(&self->thread, "sw-region-sync", run, self);
    return self;
}

void region_sync_stop(region_sync_t **self_p) {
    region_sync_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    free(self);
    *self_p = NULL;
}

const problem_t *region_sync_failure(const region_sync_t *self) {
    return self->has_failed ? &self->problem : NULL;
}
