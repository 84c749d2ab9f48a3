/* The groups in GET /api/v1/cluster, and /api/v1/cluster/replicas/{id} */
#include "gateway/api/routes.h"
#include "gateway/api/v1/records.h"

enum { ASK_MS = 500, DISK_ASK_MS = 250, CHECK_MS = 20, ORDER_TIMEOUT_MS = 5000 };

typedef struct {
    group_status_t *items; /* without replicas if the primary did not answer */
    size_t count;
} group_list_t;

static void add_member(arena_t *arena, group_list_t *groups, roster_t roster) {
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].roster.member == roster.member)
            return;
    LIST_ADD(arena, *groups) = (group_status_t){.roster = roster};
}

static int by_role_and_name(const void *left, const void *right) {
    const roster_t *a = &((const group_status_t *)left)->roster,
                   *b = &((const group_status_t *)right)->roster;
    return a->role != b->role ? (int)a->role - (int)b->role : slice_compare(a->group, b->group);
}

static group_list_t survey(api_t *api, const cluster_t *cluster) {
    client_t *client = api->operation.service->client;
    roster_list_t rosters = client_rosters(client, api->arena);
    group_list_t all = {0}, groups = {0};
    for (size_t i = 0; i < rosters.count; i++)
        if (!cluster_has_retired(cluster, rosters.items[i].member))
            add_member(api->arena, &all, rosters.items[i]);
    /* A gateway without --etcd may know no rosters yet. */
    for (size_t i = 0; !rosters.count && i < cluster->members.count; i++)
        add_member(api->arena, &all, (roster_t){.member = cluster->members.items[i].id});
    exchange_t *exchanges = ARENA_ARRAY(api->arena, exchange_t, all.count);
    for (size_t i = 0; i < all.count; i++) {
        exchanges[i] = EXCHANGE(GROUP_STATUS, NULL, &all.items[i]);
        exchanges[i].member = all.items[i].roster.member;
    }
    client_ask_all(client, api->arena, exchanges, all.count, ASK_MS);
    for (size_t i = 0; i < all.count; i++)
        if (roster_is_valid(&all.items[i].roster))
            LIST_ADD(api->arena, groups) = all.items[i];
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, by_role_and_name);
    return groups;
}

static const replica_status_t *status_of(const group_status_t *group, uint64_t id) {
    for (size_t i = 0; i < group->replicas.count; i++)
        if (group->replicas.items[i].id == id)
            return &group->replicas.items[i];
    return NULL;
}

/* A replica that has healed or was emptied has a new id, and its old one is listed for a moment. */
static bool is_superseded(const roster_t *roster, size_t index) {
    const replica_t *all = roster->replicas.items;
    for (size_t later = index + 1; later < roster->replicas.count; later++)
        if (slice_equal(all[later].endpoint, all[index].endpoint))
            return true;
    return false;
}

/* One for each replica of each group, in their order. Each replica is asked itself, as a group
 * whose disks all fail has no primary to speak for it. Any reply also tells the replica's version.
 */
static exchange_t *ask_disks(api_t *api, group_list_t groups) {
    exchange_t *exchanges = ARENA_ARRAY(api->arena, exchange_t, groups.count * REPLICAS_MAX);
    disk_status_t *disks = ARENA_ARRAY(api->arena, disk_status_t, groups.count * REPLICAS_MAX);
    size_t count = 0;
    for (size_t at = 0; at < groups.count; at++) {
        const group_status_t *group = &groups.items[at];
        client_take_roster(api->operation.service->client, &group->roster);
        for (size_t i = 0; i < group->roster.replicas.count; i++, count++) {
            exchanges[count] = EXCHANGE(DISK_STATUS, NULL, &disks[count]);
            exchanges[count].member = group->roster.member;
            exchanges[count].replica = group->roster.replicas.items[i].id;
        }
    }
    client_ask_all(api->operation.service->client, api->arena, exchanges, count, DISK_ASK_MS);
    return exchanges;
}

/* In the replica's own words, or else as far as its primary knows. */
static slice_t problem_of(const disk_status_t *disk, const replica_status_t *status) {
    if (disk->problem.len || !status || status->disk == DISK_HEALTHY)
        return disk->problem;
    return status->disk == DISK_DAMAGED ? SLICE("its files are damaged")
                                        : SLICE("its disk is full or failing");
}

static json_t *replica_to_json(arena_t *arena, const replica_t *replica,
                               const replica_status_t *status, slice_t problem, uint64_t program) {
    return json_pack(
        "{s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o}", "id", json_of_id(arena, replica->id),
        "endpoint", json_of_text(replica->endpoint), "zone", json_of_optional_text(replica->zone),
        "in_sync", replica->is_in_sync, "up", status ? json_boolean(status->is_up) : json_null(),
        "lag", status ? json_of_count(status->lag) : json_null(), "problem",
        json_of_optional_text(problem), "version", program ? json_of_count(program) : json_null());
}

static json_t *warnings_of(const group_status_t *group) {
    const replica_list_t *replicas = &group->roster.replicas;
    size_t in_sync = roster_count_in_sync(&group->roster);
    bool share_a_zone = replicas->count > 1;
    for (size_t i = 1; i < replicas->count; i++)
        share_a_zone &= slice_equal(replicas->items[i].zone, replicas->items[0].zone);
    const char *all[] = {
        !group->replicas.count ? "its primary does not answer"
        : group->takes_writes  ? NULL
                               : "it takes no writes",
        in_sync < 2 ? "only one replica is in sync, so there can be no failover" : NULL,
        in_sync == 2 ? "two replicas are in sync; writing through a failure takes three" : NULL,
        share_a_zone ? "all its replicas are in one zone" : NULL};
    json_t *warnings = json_array();
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i])
            json_array_append_new(warnings, json_string(all[i]));
    return warnings;
}

static json_t *group_to_json(arena_t *arena, const group_status_t *group, const exchange_t *disks) {
    const roster_t *roster = &group->roster;
    json_t *in_sync = json_array(), *replicas = json_array(), *warnings = warnings_of(group);
    for (const replica_t *each = roster->replicas.items;
         each < roster->replicas.items + roster->replicas.count; each++, disks++) {
        const replica_status_t *status = status_of(group, each->id);
        size_t index = (size_t)(each - roster->replicas.items);
        slice_t problem =
            is_superseded(roster, index) ? SLICE("") : problem_of(disks->reply, status);
        json_array_append_new(replicas,
                              replica_to_json(arena, each, status, problem, disks->program));
        if (problem.len)
            json_array_append_new(
                warnings,
                json_of_text(arena_printf(arena, "the replica at %.*s has a disk problem: %.*s",
                                          SLICE_ARG(each->endpoint), SLICE_ARG(problem))));
        if (each->is_in_sync)
            json_array_append_new(in_sync, json_of_text(each->endpoint));
    }
    return json_pack("{s:s, s:o, s:o, s:I, s:o, s:o, s:b, s:o, s:o}", "role",
                     role_name(roster->role), "group", json_of_text(roster->group), "member",
                     json_of_id(arena, roster->member), "epoch", (json_int_t)roster->epoch,
                     "primary", json_of_text(roster_replica(roster, roster->primary)->endpoint),
                     "in_sync", in_sync, "takes_writes", group->takes_writes, "replicas", replicas,
                     "warnings", warnings);
}

json_t *groups_to_json(api_t *api, const cluster_t *cluster) {
    group_list_t groups = survey(api, cluster);
    json_t *json = json_array();
    const exchange_t *disks = ask_disks(api, groups);
    for (size_t i = 0; i < groups.count; disks += groups.items[i++].roster.replicas.count)
        json_array_append_new(json, group_to_json(api->arena, &groups.items[i], disks));
    return json;
}

static bool is_done(const group_order_t *order, const group_status_t *group) {
    if (!roster_is_valid(&group->roster))
        return false;
    return order->kind == ORDER_PROMOTE
               ? group->roster.primary == order->replica && group->takes_writes
               : !roster_replica(&group->roster, order->replica);
}

static status_t send_and_await(api_t *api, const group_order_t *order, uint64_t member) {
    group_status_t group = {0};
    exchange_t ask = EXCHANGE(GROUP_ORDER, order, NULL),
               look = EXCHANGE(GROUP_STATUS, NULL, &group);
    ask.member = look.member = member;
    TRY(client_ask(api->operation.service->client, api->arena, &ask, ORDER_TIMEOUT_MS,
                   api->problem));
    for (int64_t until_ms = clock_steady_ms() + ORDER_TIMEOUT_MS; clock_steady_ms() < until_ms;
         clock_sleep_ms(CHECK_MS))
        if (client_ask(api->operation.service->client, api->arena, &look, ASK_MS, NULL) == ST_OK &&
            is_done(order, &group))
            return reply_json(
                api->request, 200,
                group_to_json(api->arena, &group, ask_disks(api, (group_list_t){&group, 1})));
    return problem_set(api->problem, ST_TIMEOUT,
                       "the group has not confirmed the change; look at the cluster's status");
}

static status_t give_order(api_t *api, order_kind_t kind) {
    group_order_t order = {.kind = kind};
    group_list_t groups = slice_to_id(api_argument(api, "id"), &order.replica)
                              ? survey(api, &api->operation.cluster)
                              : (group_list_t){0};
    for (size_t i = 0; i < groups.count; i++)
        if (roster_replica(&groups.items[i].roster, order.replica))
            return send_and_await(api, &order, groups.items[i].roster.member);
    return problem_set(api->problem, ST_NOT_FOUND,
                       "there is no such replica; GET /api/v1/cluster lists their ids");
}

status_t route_promote_replica(api_t *api) {
    return give_order(api, ORDER_PROMOTE);
}

status_t route_remove_replica(api_t *api) {
    return give_order(api, ORDER_REMOVE);
}
