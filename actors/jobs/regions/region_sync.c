/* The job that keeps this region in step with the others. All that it needs at a start is in the
 * directory's records. */
#include <inttypes.h>

#include "actors/jobs/job.h"
#include "actors/jobs/regions/peer_region.h"
#include "actors/jobs/regions/probes.h"
#include "proto/base/log.h"

enum { ASK_MS = 2000, ROUND_MS = 100 };

typedef struct {
    probes_t *probes;
    peer_region_t peer_regions[REGION_COUNT];
} region_sync_t;

typedef struct {
    const job_host_t *host;
    region_sync_t *region_sync;
    problem_t *problem;
    arena_t *arena;
    cluster_t here;
    client_t *to_home; /* NULL at home, and until that is found */
    region_news_t news;
    peer_report_t report;
    peer_progress_t home;
    /* This region has all that the others have, and none of them still follows a region that is
     * gone or an older copy of this one. */
    bool has_all;
} round_t;

static status_t ask(const round_t *self, client_t *client, exchange_t exchange) {
    return client_ask(client, self->arena, &exchange, ASK_MS, self->problem);
}

static status_t check_number(const round_t *self) {
    uint64_t own = self->here.region_ownership.own;
    if (own == (uint64_t)self->host->settings->region)
        return ST_OK;
    return problem_set(self->problem, ST_REFUSED,
                       "this data is region %" PRIu64 "'s, so start it with --region %" PRIu64
                       ". A new region needs an empty --data",
                       own, own);
}

/* Home's list counts as soon as it is seen, so that nothing more is taken from a region after this
 * one has reported it gone. */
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
        peer_progress_t progress =
            peer_region_update(peer_region, self->host->client, self->arena, &self->here, region);
        LIST_ADD(self->arena, self->report.peers) = progress.status;
        self->has_all &=
            progress.is_caught_up && progress.knows_restore &&
            (self->here.region_ownership.own || progress.takeovers >= self->here.takeovers);
        if (number == HOME_REGION)
            self->home = progress;
    }
}

/* A restored backup has the same deployment id as its original, so home cannot refuse it. This asks
 * the original's address whether it still runs. */
static status_t check_original_is_gone(const round_t *self, const region_t *listed) {
    endpoint_t endpoint;
    TRY(endpoint_parse(listed->endpoints.items[0], &endpoint, self->problem));
    client_t *client = client_start(self->host->network, &endpoint, 0);
    cluster_t there = {0};
    ask(self, client, EXCHANGE(CLUSTER_WATCH, NULL, &there));
    client_stop(&client);
    if (there.deployment != self->here.deployment || there.last_restore == self->here.last_restore)
        return ST_OK;
    return problem_set(self->problem, ST_REFUSED,
                       "this is a restored backup of region %" PRIu64 ", which still runs at %s. "
                       "Stop that for good first; or, to try the backup out, leave out --peer",
                       listed->number, endpoint.text);
}

/* Asks home to list this region whenever its entry there is missing or out of date, as it may be
 * after a restore. */
static status_t register_with_home(const round_t *self) {
    const cluster_t *here = &self->here;
    slice_t endpoint = slice_of(self->host->region_endpoint.text);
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
        TRY(ask(self, self->host->client, EXCHANGE(REGION_END, &region, NULL)));
        log_info("regions", "home now decides the codes of region %" PRIu64, region.number);
    }
    return ST_OK;
}

static status_t report_to_directory(round_t *self) {
    region_ownership_t region_ownership = self->here.region_ownership;
    self->news.may_take_share = self->home.knows_handover;
    self->news.has_recovered = self->has_all;
    TRY(ask(self, self->host->client, EXCHANGE(PEERS_REPORT, &self->report, NULL)));
    TRY(ask(self, self->host->client, EXCHANGE(REGION_NEWS, &self->news, NULL)));
    if (self->news.may_take_share && !region_has_own_share(region_ownership))
        log_info("regions",
                 "region %" PRIu64 " has filled itself from home, and now decides its own codes",
                 region_ownership.own);
    if (self->news.has_recovered && region_ownership.is_recovering)
        log_info("regions",
                 "this region has caught up with the others after its restore, and decides again");
    return ST_OK;
}

static status_t run_round(job_t *job, arena_t *arena) {
    region_sync_t *self = job->state;
    const job_host_t *host = job->host;
    round_t round = {host, self, &job->problem, .arena = arena};
    /* The client's copy of the cluster record may not show the last round's changes yet. */
    TRY(ask(&round, host->client, EXCHANGE(CLUSTER_WATCH, NULL, &round.here)));
    if (!round.here.version)
        return ST_OK;
    TRY(check_number(&round));
    if (!self->probes)
        self->probes = probes_new(host->network, host->settings, &round.here);
    TRY(probes_run(self->probes, arena, &round.here, &job->problem));
    round.news.reached = probes_reached(self->probes, arena);
    bool is_home = round.here.region_ownership.own == HOME_REGION;
    round.to_home = is_home ? NULL : client_of_region(host->client, HOME_REGION);
    if (round.to_home)
        round.news.home = client_cluster(round.to_home, arena);
    if (!is_home && round.news.reached.count == host->settings->peer.count &&
        !regions_find(round.news.reached, HOME_REGION))
        log_rarely(LEVEL_ERROR, "regions",
                   "no --peer is home, so this region is cut off; add the --bind of region 0");
    follow_peer_regions(&round);
    TRY(report_to_directory(&round));
    return is_home ? finish_takeovers(&round) : register_with_home(&round);
}

static int64_t sync_regions(job_t *job, arena_t *arena) {
    client_t *client = job->host->client;
    bool has_begun = ((region_sync_t *)job->state)->probes;
    if (!has_begun && !job->host->settings->peer.count && !client_region_ownership(client).own &&
        !client_knows_regions(client))
        return JOB_AWAIT_CLUSTER;
    return run_round(job, arena) == ST_REFUSED ? JOB_FAILED : ROUND_MS;
}

static void stop_following(job_t *job) {
    region_sync_t *self = job->state;
    for (size_t i = 0; i < REGION_COUNT; i++)
        follower_set_ask_to_stop(&self->peer_regions[i].readers);
    for (size_t i = 0; i < REGION_COUNT; i++)
        peer_region_stop(&self->peer_regions[i]);
    probes_destroy(&self->probes);
}

const job_code_t region_sync_job = {sizeof(region_sync_t), sync_regions, .end = stop_following,
                                    .runs_while_draining = true};
