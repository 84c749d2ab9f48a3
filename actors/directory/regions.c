/* The list of regions. Home keeps it and hands out their numbers; the others copy it. */
#include <inttypes.h>

#include "actors/directory/handlers.h"
#include "proto/model/cluster/endpoint.h"

status_t directory_region_ownership(call_t *call, region_ownership_t *region_ownership) {
    cluster_t cluster;
    status_t status = directory_load_cluster(call, &cluster);
    *region_ownership = cluster.region_ownership;
    return status;
}

status_t directory_check_home(call_t *call) {
    region_ownership_t region_ownership;
    TRY(directory_region_ownership(call, &region_ownership));
    return region_ownership.own == HOME_REGION
               ? ST_OK
               : call_redirect_to_region(call, region_ownership, HOME_REGION);
}

/* The record to change, and how it was. */
typedef struct {
    cluster_t cluster;
    region_ownership_t region_ownership;
    slice_t encoded;
} draft_t;

static status_t open_draft(call_t *call, draft_t *draft) {
    TRY(directory_load_cluster(call, &draft->cluster));
    draft->region_ownership = draft->cluster.region_ownership;
    draft->encoded = ENCODE(call->arena, cluster, &draft->cluster);
    return ST_OK;
}

static status_t save_if_changed(call_t *call, draft_t *draft) {
    if (slice_equal(draft->encoded, ENCODE(call->arena, cluster, &draft->cluster)))
        return ST_OK;
    if (region_ownership_pack(draft->region_ownership) !=
        region_ownership_pack(draft->cluster.region_ownership))
        TRY(directory_renew_unsettled(call, draft->region_ownership,
                                      draft->cluster.region_ownership));
    directory_save_cluster(call, &draft->cluster);
    return ST_OK;
}

/* Keeps them in the order of their numbers. */
static void put_region(arena_t *arena, cluster_t *cluster, region_t region) {
    region_list_t regions = {0};
    for (unsigned number = 0; number < REGION_COUNT; number++) {
        const region_t *listed =
            number == region.number ? &region : regions_find(cluster->regions, number);
        if (listed)
            LIST_ADD(arena, regions) = *listed;
    }
    cluster->regions = regions;
}

static status_t check_addresses(call_t *call, text_list_t addresses) {
    if (addresses.count > REGION_MAX_ADDRESSES)
        return problem_set(call->problem, ST_REFUSED, "a region has at most %d addresses",
                           REGION_MAX_ADDRESSES);
    for (size_t i = 0; i < addresses.count; i++)
        TRY(endpoint_parse(addresses.items[i], &(endpoint_t){0}, call->problem));
    return ST_OK;
}

static status_t check_applicant(call_t *call, const cluster_t *cluster, const region_t *applicant) {
    const region_t *holder = regions_find(cluster->regions, applicant->number);
    bool is_holder = holder && holder->deployment == applicant->deployment;
    if (cluster->region_ownership.own != HOME_REGION || !applicant->deployment ||
        applicant->number == HOME_REGION || applicant->number >= REGION_COUNT ||
        applicant->state > REGION_ACTIVE)
        return problem_set(call->problem, ST_REFUSED,
                           "only home admits regions, under the numbers 1 to %d", REGION_COUNT - 1);
    if (cluster_has_retired(cluster, applicant->deployment) ||
        (is_holder && !region_is_live(holder)))
        return problem_set(call->problem, ST_REFUSED,
                           "region %" PRIu64
                           " was declared gone, and home has taken over its codes. Its data must "
                           "not be used again; start a new region with an empty --data",
                           applicant->number);
    if (is_holder && region_was_replaced(holder, applicant))
        return problem_set(call->problem, ST_REFUSED,
                           "region %" PRIu64 " was restored from a backup elsewhere, and that copy "
                           "has taken its place. This data must not be used again",
                           applicant->number);
    if (holder && !is_holder && holder->state != REGION_TAKEN_OVER)
        return problem_set(call->problem, ST_REFUSED,
                           "another deployment (%016" PRIx64 ") is region %" PRIu64
                           ". Choose another --region with an empty --data; or, if that one is "
                           "gone for good, take it over first",
                           holder->deployment, applicant->number);
    return check_addresses(call, applicant->endpoints);
}

/* A region asks to be ACTIVE once it has filled itself. From then on, home leaves its codes alone.
 */
status_t directory_admit_region(call_t *call) {
    const region_t *applicant = call->request;
    draft_t draft;
    cluster_t *cluster = &draft.cluster;
    TRY(open_draft(call, &draft));
    TRY(check_applicant(call, cluster, applicant));
    if (applicant->state == REGION_ACTIVE)
        cluster->region_ownership.handed |= 1U << applicant->number;
    const region_t *known = regions_find(cluster->regions, applicant->number);
    put_region(call->arena, cluster,
               (region_t){applicant->number, applicant->deployment,
                          region_is_handed_over(cluster->region_ownership, applicant->number)
                              ? REGION_ACTIVE
                              : REGION_FILLING,
                          applicant->endpoints, known ? known->peers : (text_list_t){0},
                          .last_restore = applicant->last_restore});
    put_region(call->arena, cluster,
               (region_t){HOME_REGION, cluster->deployment, REGION_ACTIVE,
                          .last_restore = cluster->last_restore});
    return save_if_changed(call, &draft);
}

/* The operator declares a region GONE. The envoy makes that TAKEN_OVER once home has caught up. */
status_t directory_end_region(call_t *call) {
    const region_t *wanted = call->request;
    draft_t draft;
    cluster_t *cluster = &draft.cluster;
    TRY(directory_check_home(call));
    TRY(open_draft(call, &draft));
    region_t *region = regions_find(cluster->regions, wanted->number);
    if (!region || region->deployment != wanted->deployment || region->number == HOME_REGION)
        return problem_set(call->problem, ST_NOT_FOUND, "home lists no such region");
    if (wanted->state == REGION_GONE && region_is_live(region)) {
        *region = (region_t){region->number, region->deployment, .state = REGION_GONE};
        cluster->takeovers++;
    } else if (wanted->state == REGION_TAKEN_OVER && region->state == REGION_GONE) {
        region->state = REGION_TAKEN_OVER;
        cluster->region_ownership.handed &= ~(1U << region->number);
        cluster_retire(cluster, call->arena, region->deployment);
    }
    return save_if_changed(call, &draft);
}

static bool is_cast_out(const cluster_t *cluster, const cluster_t *home) {
    region_t own = cluster_as_region(cluster);
    const region_t *listed = regions_find(home->regions, own.number);
    return cluster_has_retired(home, own.deployment) ||
           (listed && listed->deployment == own.deployment &&
            (!region_is_live(listed) || region_was_replaced(listed, &own)));
}

static void follow_home(cluster_t *cluster, const region_news_t *news) {
    const cluster_t *home = &news->home;
    region_ownership_t *region_ownership = &cluster->region_ownership;
    const region_t *own = regions_find(home->regions, region_ownership->own);
    uint64_t share = 1U << region_ownership->own;
    /* Its directory is about to exit, but its shards may run on, and it may be started again. */
    if (is_cast_out(cluster, home)) {
        region_ownership->handed &= ~share;
        return;
    }
    if (!own || own->deployment != cluster->deployment || home->regions.count > REGION_COUNT)
        return;
    region_ownership->handed =
        (region_ownership->handed & share) |
        (home->region_ownership.handed & (news->may_take_share ? UINT64_MAX : ~share));
    cluster->regions = home->regions;
    cluster->takeovers = home->takeovers;
    cluster->hash_key = home->hash_key;
    cluster->hash_key_version = home->hash_key_version;
    directory_copy_version(cluster, home);
}

status_t directory_take_region_news(call_t *call) {
    const region_news_t *news = call->request;
    draft_t draft;
    cluster_t *cluster = &draft.cluster;
    TRY(open_draft(call, &draft));
    if (cluster->region_ownership.own != HOME_REGION) {
        const region_t *home = regions_find(news->reached, HOME_REGION);
        if (home && !cluster->regions.count)
            put_region(call->arena, cluster,
                       (region_t){HOME_REGION, home->deployment, .state = REGION_ACTIVE});
        follow_home(cluster, news);
    }
    for (region_t *region = cluster->regions.items;
         region < cluster->regions.items + cluster->regions.count; region++) {
        region->peers = (text_list_t){0};
        for (size_t i = 0; i < news->reached.count; i++)
            if (news->reached.items[i].deployment == region->deployment)
                region->peers = news->reached.items[i].peers;
        TRY(check_addresses(call, region->peers));
    }
    cluster->region_ownership.is_recovering &= !news->has_recovered;
    return save_if_changed(call, &draft);
}

status_t directory_keep_peer_report(call_t *call) {
    peer_status_list_t peers = ((const peer_report_t *)call->request)->peers;
    directory_state_t *state = call->state;
    int64_t lags[REGION_COUNT];
    for (size_t i = 0; i < REGION_COUNT; i++)
        lags[i] = METRIC_ABSENT;
    for (state->count = 0; state->count < peers.count && state->count < REGION_COUNT;
         state->count++) {
        peer_status_t peer = state->peers[state->count] = peers.items[state->count];
        lags[peer.number % REGION_COUNT] = peer.lag_ms;
    }
    state->reported_at_ms = call->now_ms;
    for (size_t i = 0; i < REGION_COUNT; i++)
        metric_set(call->metrics, METRIC_REGION_LAG_0 + i, lags[i]);
    return ST_OK;
}

status_t directory_give_peer_report(call_t *call) {
    enum { FRESH_MS = 5000 };
    const directory_state_t *state = call->state;
    for (size_t i = 0; i < state->count && call->now_ms - state->reported_at_ms < FRESH_MS; i++)
        LIST_ADD(call->arena, ((peer_report_t *)call->reply)->peers) = state->peers[i];
    return ST_OK;
}
