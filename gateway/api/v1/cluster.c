/* GET /api/v1/cluster and POST /api/v1/cluster/shards/{id}/drain */
#include "gateway/api/routes.h"
#include "gateway/api/v1/records.h"
#include "proto/model/cluster/balance.h"

enum { ASK_MS = 1000 };

typedef struct {
    cluster_t cluster;
    exchange_t *exchanges; /* one for each member, in their order, and then one for each disk */
    shard_status_t *statuses;
    disk_status_t *disks;
    range_table_t ranges;
} survey_t;

static void take_survey(api_t *api, survey_t *survey) {
    client_t *client = api->operation.service->client;
    /* With the directory down, the last record that this gateway saw. */
    if (client_ask(client, api->arena, &EXCHANGE(CLUSTER_WATCH, NULL, &survey->cluster), ASK_MS,
                   NULL) != ST_OK)
        survey->cluster = api->operation.cluster;
    if (survey->cluster.version != api->operation.cluster.version)
        client_await_cluster(client, api->operation.cluster.version, ASK_MS);
    member_list_t members = survey->cluster.members;
    survey->exchanges = ARENA_ARRAY(api->arena, exchange_t, 2 * members.count);
    survey->disks = ARENA_ARRAY(api->arena, disk_status_t, members.count);
    survey->statuses = ARENA_ARRAY(api->arena, shard_status_t, members.count);
    for (size_t i = 0; i < members.count; i++) {
        uint64_t role = members.items[i].role;
        survey->exchanges[i] =
            role == ROLE_SHARD       ? EXCHANGE(SHARD_STATUS, NULL, &survey->statuses[i])
            : role == ROLE_ALLOCATOR ? EXCHANGE(RANGE_LIST, NULL, &survey->ranges)
                                     : EXCHANGE(PING, NULL, NULL);
        exchange_t *disk = &survey->exchanges[members.count + i];
        *disk = EXCHANGE(DISK_STATUS, NULL, &survey->disks[i]);
        survey->exchanges[i].member = disk->member = members.items[i].id;
    }
    client_ask_all(client, api->arena, survey->exchanges, 2 * members.count, ASK_MS);
}

static bool is_up(const survey_t *survey, const member_t *member) {
    return member &&
           survey->exchanges[member - survey->cluster.members.items].problem.status == ST_OK;
}

static const shard_status_t *status_of(const survey_t *survey, const member_t *member) {
    static const shard_status_t unknown;
    return member ? &survey->statuses[member - survey->cluster.members.items] : &unknown;
}

static json_t *member_to_json(arena_t *arena, const survey_t *survey, const member_t *member) {
    if (!member)
        return json_null();
    slice_t problem = survey->disks[member - survey->cluster.members.items].problem;
    json_t *json = json_pack("{s:o, s:o, s:b, s:o}", "id", json_of_id(arena, member->id),
                             "endpoint", json_of_optional_text(member->endpoint), "up",
                             is_up(survey, member), "problem", json_of_optional_text(problem));
    uint64_t program = survey->exchanges[member - survey->cluster.members.items].program;
    json_set(json, "version", json_of_known_count(program, program != 0));
    return json;
}

static json_t *shard_to_json(arena_t *arena, const survey_t *survey, const member_t *shard) {
    slot_set_t slots = cluster_slots_of(&survey->cluster, shard->id);
    int surplus = balance_surplus(&survey->cluster, shard);
    json_t *json = member_to_json(arena, survey, shard);
    json_set(json, "state",
             json_string(cluster_is_drained(&survey->cluster, shard) ? "drained"
                         : shard->is_draining                        ? "draining"
                                                                     : "active"));
    json_set(json, "slots", json_integer(slot_set_count(&slots)));
    json_set(json, "fair_share", json_integer((int)slot_set_count(&slots) - surplus));
    json_set(json, "links",
             json_of_known_count(status_of(survey, shard)->links, is_up(survey, shard)));
    json_set(json, "slots_to_clean",
             json_of_known_count(status_of(survey, shard)->slots_to_clean, is_up(survey, shard)));
    return json;
}

/* Slots that have been switched count as moving until their new shard has heard of it. */
static unsigned count_unclaimed(const survey_t *survey, const member_t *shard) {
    slot_set_t claimed = slot_set_of_bytes(status_of(survey, shard)->slots);
    slot_set_t unclaimed =
        slot_set_without(cluster_slots_of(&survey->cluster, shard->id), &claimed);
    return is_up(survey, shard) ? slot_set_count(&unclaimed) : 0;
}

static json_t *moves_to_json(arena_t *arena, const survey_t *survey) {
    const move_t *move = &survey->cluster.move;
    if (!move->id)
        return json_array();
    const member_t *source = cluster_member(&survey->cluster, move->source);
    const member_t *target = cluster_member(&survey->cluster, move->target);
    slot_set_t slots = slot_set_of_bytes(move->slots);
    return json_pack(
        "[{s:o, s:o, s:i, s:o, s:o}]", "from", json_of_id(arena, move->source), "to",
        json_of_id(arena, move->target), "slots", (int)slot_set_count(&slots), "links",
        json_of_known_count(status_of(survey, source)->links_in_move, is_up(survey, source)),
        "links_copied",
        json_of_known_count(status_of(survey, target)->links_in_move, is_up(survey, target)));
}

static json_t *range_to_json(arena_t *arena, const range_t *range) {
    static const char *const statuses[] = {"ACTIVE", "EXHAUSTED", "EXPIRED"};
    json_t *json = json_object();
    json_set(json, "id", json_of_count(range->id));
    json_set(json, "service_instance_id", json_of_id(arena, range->service_instance_id));
    json_set(json, "start_range", json_of_count(range->start_range));
    json_set(json, "end_range", json_of_count(range->end_range));
    json_set(json, "allocated_at", json_of_time(arena, range->allocated_at_ms));
    json_set(json, "expires_at", json_of_time(arena, range->expires_at_ms));
    json_set(
        json, "status",
        json_string(statuses[range->status < COUNT_OF(statuses) ? range->status : RANGE_EXPIRED]));
    return json;
}

status_t route_cluster(api_t *api) {
    arena_t *arena = api->arena;
    survey_t survey = {0};
    take_survey(api, &survey);
    const cluster_t *cluster = &survey.cluster;
    slot_set_t in_move = slot_set_of_bytes(cluster->move.slots);
    unsigned moving = balance_slots_to_move(cluster);
    json_t *shards = json_array(), *ranges = json_array(), *json = json_object();
    for (size_t i = 0; i < cluster->members.count; i++) {
        if (cluster->members.items[i].role == ROLE_SHARD) {
            json_array_append_new(shards,
                                  shard_to_json(arena, &survey, &cluster->members.items[i]));
            moving += count_unclaimed(&survey, &cluster->members.items[i]);
        }
    }
    for (size_t i = 0; i < survey.ranges.ranges.count; i++)
        json_array_append_new(ranges, range_to_json(arena, &survey.ranges.ranges.items[i]));
    json_set(json, "deployment", json_of_id(arena, cluster->deployment));
    json_set(json, "version", json_of_count(cluster_deployment_version(cluster)));
    json_set(json, "version_waits_for", json_of_texts(cluster->upgrade.behind));
    json_set(json, "epoch", json_of_count(cluster->map_epoch));
    json_set(json, "shards", shards);
    json_set(json, "moving_slots", json_integer(moving ? moving : slot_set_count(&in_move)));
    json_set(json, "moves", moves_to_json(arena, &survey));
    json_set(json, "groups", groups_to_json(api, cluster));
    json_set(json, "region", json_of_count(cluster->region_ownership.own));
    json_set(json, "region_state",
             json_string(cluster->region_ownership.is_recovering
                             ? "recovering"
                             : region_state_name(region_has_own_share(cluster->region_ownership)
                                                     ? REGION_ACTIVE
                                                     : REGION_FILLING)));
    json_set(json, "peers", peers_to_json(api, cluster));
    const role_t others[] = {ROLE_DIRECTORY, ROLE_ALLOCATOR, ROLE_ANALYTICS};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        json_set(json, role_name(others[i]),
                 member_to_json(arena, &survey, cluster_member_in_role(cluster, others[i])));
    json_set(json, "current_counter",
             json_of_known_count(survey.ranges.current_counter,
                                 is_up(&survey, cluster_member_in_role(cluster, ROLE_ALLOCATOR))));
    json_set(json, "ranges", ranges);
    return reply_json(api->request, 200, json);
}

status_t route_drain_shard(api_t *api) {
    member_name_t shard = {0};
    if (!slice_to_id(api_argument(api, "id"), &shard.id))
        return problem_set(api->problem, ST_NOT_FOUND,
                           "there is no such shard; GET /api/v1/cluster lists their ids");
    TRY(operation_ask(&api->operation, &EXCHANGE(SHARD_DRAIN, &shard, NULL)));
    return route_cluster(api);
}
