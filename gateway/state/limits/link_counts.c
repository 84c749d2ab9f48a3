#include "gateway/state/limits/link_counts.h"

#include "proto/base/clock.h"

enum { MAP_WAIT_MS = 20 };

/* ST_MOVED when slots changed hands between the answers. */
static status_t count_once(client_t *client, arena_t *arena, slice_t tenant_id, int64_t timeout_ms,
                           link_count_t *count, problem_t *problem) {
    cluster_t cluster = client_cluster(client, arena);
    u64_list_t shards = cluster_slot_owners(&cluster, arena);
    count_request_t request = {tenant_id};
    link_count_t *counts = ARENA_ARRAY(arena, link_count_t, shards.count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, shards.count);
    for (size_t i = 0; i < shards.count; i++) {
        exchanges[i] = EXCHANGE(LINK_COUNT, &request, &counts[i]);
        exchanges[i].member = shards.items[i];
    }
    client_ask_all(client, arena, exchanges, shards.count, timeout_ms);
    coverage_t coverage = {0};
    *count = (link_count_t){.knows_bytes = true};
    for (size_t i = 0; i < shards.count; i++) {
        count->links += counts[i].links;
        count->imported_clicks += counts[i].imported_clicks;
        count->bytes += counts[i].bytes;
        count->knows_bytes &= counts[i].knows_bytes;
        coverage_add(&coverage, counts[i].slots);
    }
    TRY(exchanges_first_failure(exchanges, shards.count, problem));
    if (coverage_is_exact(&coverage))
        return ST_OK;
    *count = (link_count_t){0};
    client_await_cluster(client, cluster.version, MAP_WAIT_MS);
    return problem_set(problem, ST_MOVED, "links are moving between shards; try again shortly");
}

status_t link_count_ask(client_t *client, arena_t *arena, slice_t tenant_id, int64_t timeout_ms,
                        link_count_t *count, problem_t *problem) {
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    status_t status;
    do
        status = count_once(client, arena, tenant_id, timeout_ms, count, problem);
    while (status == ST_MOVED && clock_steady_ms() < until_ms);
    return status;
}
