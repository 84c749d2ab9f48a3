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

/* The cluster record that a handler is changing, and what it was before. */
typedef struct {
    cluster_t cluster;
    region_ownership_t region_ownership;
    slice_t encoded;
} cluster_edit_t;

static status_t begin_edit(call_t *call, cluster_edit_t *edit) {
    TRY(directory_load_cluster(call, &edit->cluster));
    edit->region_ownership = edit->cluster.region_ownership;
    edit->encoded = ENCODE(call->arena, cluster, &edit->cluster);
    return ST_OK;
}

static status_t save_if_changed(call_t *call, cluster_edit_t *edit) {
    if (slice_equal(edit->encoded, ENCODE(call->arena, cluster, &edit->cluster)))
        return ST_OK;
    if (region_ownership_pack(edit->region_ownership) !=
        region_ownership_pack(edit->cluster.region_ownership))
        TRY(directory_renew_unsettled(call, edit->region_ownership,
                                      edit->cluster.region_ownership));
    directory_save_cluster(call, &edit->cluster);
    return ST_OK;
}

/* Adds or replaces a region, keeping the list in order of number. */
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

static status_t check_joiner(call_t *call, const cluster_t *cluster, const region_t *joiner) {
    const region_t *holder = regions_find(cluster->regions, joiner->number);
    bool is_holder = holder && holder->deployment == joiner->deployment;
    if (cluster->region_ownership.own != HOME_REGION || !joiner->deployment ||
        joiner->number == HOME_REGION || joiner->number >= REGION_COUNT ||
        joiner->state > REGION_ACTIVE)
        return problem_set(call->problem, ST_REFUSED,
                           "only home admits regions, under the numbers 1 to %d", REGION_COUNT - 1);
    if (cluster_has_retired(cluster, joiner->deployment) || (is_holder && !region_is_live(holder)))
        return problem_set(call->problem, ST_REFUSED,
                           "region %" PRIu64
                           " was declared gone, and home has taken over its codes. Its data must "
                           "not be used again; start a new region with an empty --data",
                           joiner->number);
    if (is_holder && region_was_replaced(holder, joiner))
        return problem_set(call->problem, ST_REFUSED,
                           "region %" PRIu64 " was restored from a backup elsewhere, and that copy "
                           "has taken its place. This data must not be used again",
                           joiner->number);
    if (holder && !is_holder && holder->state != REGION_TAKEN_OVER)
        return problem_set(call->problem, ST_REFUSED,
                           "another deployment (%016" PRIx64 ") is region %" PRIu64
                           ". Choose another --region with an empty --data; or, if that one is "
                           "gone for good, take it over first",
                           holder->deployment, joiner->number);
    return check_addresses(call, joiner->endpoints);
}

/* A region asks to be ACTIVE once it has copied home's records. From then on, home no longer
 * decides that region's codes. */
status_t directory_admit_region(call_t *call) {
    const region_t *joiner = call->request;
    cluster_edit_t edit;
    cluster_t *cluster = &edit.cluster;
    TRY(begin_edit(call, &edit));
    TRY(check_joiner(call, cluster, joiner));
    if (joiner->state == REGION_ACTIVE)
        cluster->region_ownership.handed |= 1U << joiner->number;
    const region_t *known = regions_find(cluster->regions, joiner->number);
    put_region(call->arena, cluster,
               (region_t){joiner->number, joiner->deployment,
                          region_is_handed_over(cluster->region_ownership, joiner->number)
                              ? REGION_ACTIVE
                              : REGION_FILLING,
                          joiner->endpoints, known ? known->peers : (text_list_t){0},
                          .last_restore = joiner->last_restore});
    put_region(call->arena, cluster,
               (region_t){HOME_REGION, cluster->deployment, REGION_ACTIVE,
                          .last_restore = cluster->last_restore});
    return save_if_changed(call, &edit);
}

/* The operator declares a region GONE. Region sync changes that to TAKEN_OVER once home has caught
 * up with the remaining regions. */
status_t directory_end_region(call_t *call) {
    const region_t *wanted = call->request;
    cluster_edit_t edit;
    cluster_t *cluster = &edit.cluster;
    TRY(directory_check_home(call));
    TRY(begin_edit(call, &edit));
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
    return save_if_changed(call, &edit);
}

static bool was_removed_by_home(const cluster_t *cluster, const cluster_t *home) {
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
    /* This directory is about to exit, but its shards may run on and it may be started again, so
     * the region gives up its codes first. */
    if (was_removed_by_home(cluster, home)) {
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

status_t directory_apply_region_news(call_t *call) {
    const region_news_t *news = call->request;
    cluster_edit_t edit;
    cluster_t *cluster = &edit.cluster;
    TRY(begin_edit(call, &edit));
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
    return save_if_changed(call, &edit);
}

status_t directory_store_peer_report(call_t *call) {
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

status_t directory_get_peer_report(call_t *call) {
    enum { FRESH_MS = 5000 };
    const directory_state_t *state = call->state;
    for (size_t i = 0; i < state->count && call->now_ms - state->reported_at_ms < FRESH_MS; i++)
        LIST_ADD(call->arena, ((peer_report_t *)call->reply)->peers) = state->peers[i];
    return ST_OK;
}
