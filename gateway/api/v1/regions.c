/* Regions in the cluster's status, and POST /api/v1/cluster/regions/{region}/take-over */
#include <inttypes.h>

#include "gateway/api/routes.h"
#include "gateway/api/v1/records.h"

enum { ASK_MS = 1000 };

static json_t *peer_to_json(arena_t *arena, const region_t *region, peer_report_t report) {
    const peer_status_t *status = NULL;
    for (size_t i = 0; region_is_live(region) && i < report.peers.count; i++)
        status = report.peers.items[i].number == region->number ? &report.peers.items[i] : status;
    text_list_t addresses = region_addresses(region);
    return json_pack("{s:i, s:o, s:s, s:o, s:o, s:b}", "region", (int)region->number, "deployment",
                     json_of_id(arena, region->deployment), "state",
                     region_state_name(region->state), "endpoint",
                     addresses.count ? json_of_text(addresses.items[0]) : json_null(), "lag_ms",
                     status ? json_integer(status->lag_ms) : json_null(), "copying",
                     status && status->is_copying);
}

/* The oldest program that the region was last known to run. The region itself is not asked.
 */
static json_t *version_of(api_t *api, const region_t *region) {
    client_t *client = client_of_region(api->operation.service->client, region->number);
    cluster_t there = client ? client_cluster(client, api->arena) : (cluster_t){0};
    uint64_t minimum = cluster_minimum_program(&there), supported = there.upgrade.supported;
    return there.version ? json_of_count((supported > minimum ? supported : minimum)) : json_null();
}

json_t *peers_to_json(api_t *api, const cluster_t *cluster) {
    json_t *peers = json_array();
    peer_report_t report = {0};
    if (cluster->regions.count)
        client_ask(api->operation.service->client, api->arena,
                   &EXCHANGE(PEERS_STATUS, NULL, &report), ASK_MS, NULL);
    for (size_t i = 0; i < cluster->regions.count; i++) {
        const region_t *region = &cluster->regions.items[i];
        if (region->number == cluster->region_ownership.own)
            continue;
        json_t *peer = peer_to_json(api->arena, region, report);
        json_set(peer, "version", version_of(api, region));
        json_array_append_new(peers, peer);
    }
    return peers;
}

/* If the region still ran, it and its successor could each give out the same code. */
static status_t check_silent(api_t *api, const region_t *region) {
    client_t *client = client_of_region(api->operation.service->client, region->number);
    cluster_t answer = {0};
    if (client) {
        client_await_cluster(client, 0, ASK_MS);
        client_ask(client, api->arena, &EXCHANGE(CLUSTER_WATCH, NULL, &answer), ASK_MS, NULL);
    }
    if (answer.deployment != region->deployment)
        return ST_OK;
    return problem_set(api->problem, ST_REGION_ALIVE,
                       "region %" PRIu64 " still answers. Stop it for good first", region->number);
}

status_t route_take_over_region(api_t *api) {
    const cluster_t *cluster = &api->operation.cluster;
    slice_t number = api_argument(api, "region");
    bool is_digit = number.len == 1 && ascii_is_digit(number.ptr[0]);
    const region_t *listed =
        is_digit ? regions_find(cluster->regions, (uint64_t)(number.ptr[0] - '0')) : NULL;
    if (!listed)
        return problem_set(api->problem, ST_NOT_FOUND,
                           "there is no such region; GET /api/v1/cluster lists the peers");
    if (listed->number == HOME_REGION)
        return problem_set(api->problem, ST_BAD_REQUEST,
                           "home cannot be taken over. Restore its last backup; it then gets the "
                           "newer links, revocations and clicks back from the other regions");
    TRY(check_silent(api, listed));
    region_t gone = {listed->number, listed->deployment, .state = REGION_GONE};
    TRY(operation_ask(&api->operation, &EXCHANGE(REGION_END, &gone, NULL)));
    return route_cluster(api);
}
