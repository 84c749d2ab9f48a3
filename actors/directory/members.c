/* The cluster record: admitting members and dividing the slots. */
#include <inttypes.h>

#include "actors/directory/handlers.h"
#include "proto/base/random.h"
#include "proto/client/endpoint.h"
#include "storage/directory/keys.h"

static void add_member(arena_t *arena, cluster_t *cluster, member_t member) {
    member_list_t members = {0};
    for (size_t i = 0; i < cluster->members.count; i++)
        LIST_ADD(arena, members) = cluster->members.items[i];
    LIST_ADD(arena, members) = member;
    cluster->members = members;
}

/* At the first start, makes the record that the first save will store. */
static status_t load(call_t *call, cluster_t *cluster) {
    status_t status = VIEW_LOAD(&call->view, FAMILY_RECORDS, CLUSTER_KEY, cluster, cluster);
    if (status != ST_NOT_FOUND)
        return status;
    cluster->deployment = call->identity->deployment;
    cluster->hash_key = random_bytes(call->arena, HASH_KEY_BYTES);
    add_member(call->arena, cluster,
               (member_t){.id = call->identity->member, .role = ROLE_DIRECTORY});
    return ST_OK;
}

static void save(call_t *call, cluster_t *cluster) {
    cluster->version++;
    CALL_PUT(call, CLUSTER_KEY, cluster, cluster);
}

static uint64_t last_shard_number(const cluster_t *cluster) {
    uint64_t last = 0;
    for (size_t i = 0; i < cluster->members.count; i++)
        if (cluster->members.items[i].number > last)
            last = cluster->members.items[i].number;
    return last;
}

/* Makes the first map, once as many shards have joined as the operator announced. */
static bool divide_slots(call_t *call, cluster_t *cluster) {
    uint64_t shards = last_shard_number(cluster);
    if (cluster->map_epoch || shards < (uint64_t)call->settings->shards)
        return false;
    char *map = ARENA_ARRAY(call->arena, char, (size_t)2 * SLOT_COUNT);
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        big_endian_write(map + 2 * slot, 1 + slot * shards / SLOT_COUNT, 2);
    cluster->slot_map = slice_at(map, (size_t)2 * SLOT_COUNT);
    cluster->map_epoch = 1;
    return true;
}

static status_t check_applicant(call_t *call, const cluster_t *cluster, const join_t *join) {
    const member_t *applicant = &join->member;
    if (!applicant->id || applicant->role <= ROLE_DIRECTORY || applicant->role >= ROLE_LIMIT)
        return problem_set(call->problem, ST_REFUSED,
                           "a member needs an id and a role that can join");
    if (join->deployment && join->deployment != cluster->deployment)
        return problem_set(call->problem, ST_REFUSED,
                           "this %s's data belongs to another deployment (%016" PRIx64
                           "; the directory's is %016" PRIx64 "). Check --data and --join",
                           role_name(applicant->role), join->deployment, cluster->deployment);
    endpoint_t endpoint;
    if (applicant->endpoint.len && endpoint_parse(applicant->endpoint, &endpoint, call->problem))
        return problem_set(call->problem, ST_REFUSED, "%s", call->problem->detail);
    return ST_OK;
}

static status_t admit(call_t *call, cluster_t *cluster, const join_t *join) {
    member_t member = join->member;
    member.number = member.role == ROLE_SHARD ? last_shard_number(cluster) + 1 : 0;
    member_t *holder =
        member.role == ROLE_SHARD ? NULL : cluster_member_in_role(cluster, member.role);
    if (holder && !join->replace_lost)
        return problem_set(call->problem, ST_REFUSED,
                           "this deployment already has an %s (%016" PRIx64
                           "), and this data directory is not its own. Check --data; if that one's "
                           "data is gone for good, start this one with --replace-lost on",
                           role_name(member.role), holder->id);
    if (holder)
        *holder = member;
    else if (cluster->members.count < CLUSTER_MAX_MEMBERS)
        add_member(call->arena, cluster, member);
    else
        return problem_set(call->problem, ST_REFUSED, "a deployment has at most %d members",
                           CLUSTER_MAX_MEMBERS);
    divide_slots(call, cluster);
    return ST_OK;
}

status_t directory_join(call_t *call) {
    const join_t *join = call->request;
    cluster_t cluster;
    TRY(load(call, &cluster));
    TRY(check_applicant(call, &cluster, join));
    ((joined_t *)call->reply)->deployment = cluster.deployment;
    member_t *known = cluster_member(&cluster, join->member.id);
    /* Nobody needs to find a gateway, so gateways come and go without a record. */
    if (join->member.role == ROLE_GATEWAY ||
        (known && slice_equal(known->endpoint, join->member.endpoint)))
        return ST_OK;
    if (known)
        known->endpoint = join->member.endpoint;
    else
        TRY(admit(call, &cluster, join));
    save(call, &cluster);
    return ST_OK;
}

status_t directory_watch_cluster(call_t *call) {
    const cluster_watch_t *watch = call->request;
    cluster_t cluster;
    TRY(load(call, &cluster));
    if (cluster.version && cluster.version != watch->version)
        *(cluster_t *)call->reply = cluster;
    else
        call->wait = call->may_wait;
    return ST_OK;
}

status_t directory_configure(call_t *call) {
    const configure_t *wanted = call->request;
    cluster_t cluster;
    TRY(load(call, &cluster));
    if (slice_equal(wanted->base_url, cluster.base_url) &&
        slice_equal(wanted->admin_key_hash, cluster.admin_key_hash))
        return ST_OK;
    cluster.base_url = wanted->base_url;
    cluster.admin_key_hash = wanted->admin_key_hash;
    save(call, &cluster);
    return ST_OK;
}

status_t directory_keep_cluster(call_t *call) {
    cluster_t cluster;
    TRY(load(call, &cluster));
    if (divide_slots(call, &cluster) || !cluster.version)
        save(call, &cluster);
    return ST_OK;
}
