/* The cluster record: admitting members and dividing the slots. */
#include <inttypes.h>

#include "actors/directory/handlers.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/model/cluster/balance.h"
#include "proto/model/cluster/endpoint.h"
#include "storage/directory/kinds.h"

status_t directory_load_cluster(call_t *call, cluster_t *cluster) {
    status_t status = VIEW_LOAD(&call->view, FAMILY_RECORDS, CLUSTER_KEY, cluster, cluster);
    if (status != ST_NOT_FOUND)
        return status;
    cluster->deployment = call->identity->deployment;
    cluster->region_ownership.own = (uint64_t)call->settings->region;
    /* A new region takes its home's version. */
    if (cluster->region_ownership.own == HOME_REGION)
        cluster->deployment_version = cluster->upgrade.minimum = program_version;
    cluster->hash_key = random_bytes(call->arena, HASH_KEY_BYTES);
    cluster->hash_key_version = program_version;
    cluster_add_member(cluster, call->arena,
                       (member_t){.id = call->identity->member, .role = ROLE_DIRECTORY});
    return ST_OK;
}

void directory_save_cluster(call_t *call, cluster_t *cluster) {
    cluster->version++;
    CALL_PUT(call, CLUSTER_KEY, cluster, cluster);
}

static uint64_t free_shard_number(const cluster_t *cluster) {
    for (uint64_t number = 1;; number++) {
        size_t i = 0;
        while (i < cluster->members.count && cluster->members.items[i].number != number)
            i++;
        if (i == cluster->members.count)
            return number;
    }
}

/* Makes the first map, once as many shards have joined as the operator announced. */
static bool divide_slots(call_t *call, cluster_t *cluster) {
    size_t shards = cluster_count_active_shards(cluster);
    if (cluster->map_epoch || shards < (size_t)call->settings->shards)
        return false;
    char *map = ARENA_ARRAY(call->arena, char, (size_t)2 * SLOT_COUNT);
    size_t slot = 0, served = 0;
    for (const member_t *member = cluster->members.items; served < shards; member++) {
        if (member->role != ROLE_SHARD || member->is_draining)
            continue;
        for (served++; slot < served * SLOT_COUNT / shards; slot++)
            big_endian_write(map + 2 * slot, member->number, 2);
    }
    cluster->slot_map = slice_at(map, (size_t)2 * SLOT_COUNT);
    cluster->map_epoch = 1;
    return true;
}

/* A process with an empty data directory joins as a new member, so a shard that has lost its data
 * looks like a new shard. It is recognised by having the same address or path as one with slots. */
static status_t check_new_shard(call_t *call, const cluster_t *cluster, const member_t *joiner) {
    for (size_t i = 0; i < cluster->members.count; i++) {
        const member_t *shard = &cluster->members.items[i];
        slot_set_t slots = cluster_slots_of(cluster, shard->id);
        bool has_its_path = joiner->place && joiner->place == shard->place;
        if (slot_set_count(&slots) &&
            (has_its_path ||
             (joiner->endpoint.len && slice_equal(joiner->endpoint, shard->endpoint))))
            return problem_set(
                call->problem, ST_REFUSED,
                "the shard %016" PRIx64
                ", which owns %u slots, was at this %s, but this is not its data: the directory "
                "is empty or another's. Bring its data back, or restore a backup. A new shard "
                "needs another %s",
                shard->id, slot_set_count(&slots), has_its_path ? "path" : "address",
                has_its_path ? "--data" : "--bind");
    }
    return ST_OK;
}

static status_t check_joiner(call_t *call, const cluster_t *cluster, const join_t *join) {
    const member_t *joiner = &join->member;
    if (!joiner->id || joiner->role <= ROLE_DIRECTORY || joiner->role >= ROLE_LIMIT)
        return problem_set(call->problem, ST_REFUSED,
                           "a member needs an id and a role that can join");
    if (join->deployment && join->deployment != cluster->deployment)
        return problem_set(call->problem, ST_REFUSED,
                           "this %s's data belongs to another deployment (%016" PRIx64
                           "; the directory's is %016" PRIx64 "). Check --data and --join",
                           role_name(joiner->role), join->deployment, cluster->deployment);
    endpoint_t endpoint;
    if (joiner->endpoint.len && endpoint_parse(joiner->endpoint, &endpoint, call->problem))
        return problem_set(call->problem, ST_REFUSED, "%s", call->problem->detail);
    return ST_OK;
}

static status_t admit(call_t *call, cluster_t *cluster, const join_t *join) {
    member_t member = join->member;
    member.is_draining = false;
    member.number = member.role == ROLE_SHARD ? free_shard_number(cluster) : 0;
    if (member.role == ROLE_SHARD)
        TRY(check_new_shard(call, cluster, &member));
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
        cluster_add_member(cluster, call->arena, member);
    else
        return problem_set(call->problem, ST_REFUSED, "a deployment has at most %d members",
                           CLUSTER_MAX_MEMBERS);
    divide_slots(call, cluster);
    return ST_OK;
}

status_t directory_join(call_t *call) {
    const join_t *join = call->request;
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    TRY(check_joiner(call, &cluster, join));
    ((joined_t *)call->reply)->deployment = cluster.deployment;
    member_t *known = cluster_member(&cluster, join->member.id);
    /* No request is ever sent to a gateway, so the cluster record does not list gateways. */
    if (join->member.role == ROLE_GATEWAY || cluster_has_retired(&cluster, join->member.id))
        return ST_OK;
    if (!known) {
        TRY(admit(call, &cluster, join));
    } else if (slice_equal(known->endpoint, join->member.endpoint) &&
               known->place == join->member.place) {
        return ST_OK;
    } else {
        known->endpoint = join->member.endpoint;
        known->place = join->member.place;
    }
    directory_save_cluster(call, &cluster);
    return ST_OK;
}

status_t directory_watch_cluster(call_t *call) {
    const cluster_watch_t *watch = call->request;
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    if (cluster.version && cluster.version != watch->version)
        *(cluster_t *)call->reply = cluster;
    else
        call->wait = call->may_wait;
    return ST_OK;
}

/* Whether the key file is an old copy that holds a replaced key. A file that was written after the
 * present key's is taken as deliberate, whichever key it holds. */
static bool is_older_copy(const cluster_t *cluster, const configure_t *wanted) {
    for (size_t i = 0; i < cluster->replaced_admin_keys.count; i++)
        if (slice_equal(cluster->replaced_admin_keys.items[i], wanted->admin_key_hash))
            return wanted->admin_key_written_at_ms < cluster->admin_key_written_at_ms;
    return false;
}

static void replace_admin_key(call_t *call, cluster_t *cluster, const configure_t *wanted) {
    enum { REMEMBERED = 16 };
    bytes_list_t earlier = cluster->replaced_admin_keys, replaced = {0};
    if (cluster->admin_key_hash.len) {
        /* A damaged key file cannot be told from an edited one, so every change is logged. */
        log_warning("directory", "the admin key has changed: only the one in its file (admin.key, "
                                 "or --admin-key-file) works now");
        LIST_ADD(call->arena, replaced) = cluster->admin_key_hash;
    }
    for (size_t i = 0; i < earlier.count && replaced.count < REMEMBERED; i++)
        LIST_ADD(call->arena, replaced) = earlier.items[i];
    if (cluster_deployment_version(cluster) >= DEPLOYMENT_V2)
        cluster->replaced_admin_keys = replaced;
    cluster->admin_key_hash = wanted->admin_key_hash;
    cluster->admin_key_written_at_ms = wanted->admin_key_written_at_ms;
}

status_t directory_configure(call_t *call) {
    const configure_t *wanted = call->request;
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    bool is_new_key = !slice_equal(wanted->admin_key_hash, cluster.admin_key_hash);
    if (is_new_key && is_older_copy(&cluster, wanted)) {
        log_rarely(
            LEVEL_ERROR, "directory",
            "the admin key's file (admin.key, or --admin-key-file) is an older copy, and its "
            "key was replaced and does not work; write the present key or a new one into it");
        is_new_key = false;
    }
    if (!is_new_key && slice_equal(wanted->base_url, cluster.base_url))
        return ST_OK;
    if (is_new_key)
        replace_admin_key(call, &cluster, wanted);
    cluster.base_url = wanted->base_url;
    directory_save_cluster(call, &cluster);
    return ST_OK;
}

status_t directory_maintain_cluster(call_t *call) {
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    metric_set(call->metrics, METRIC_SLOTS_MOVING, balance_slots_to_move(&cluster));
    metric_set(call->metrics, METRIC_DEPLOYMENT_VERSION,
               (int64_t)cluster_deployment_version(&cluster));
    if (divide_slots(call, &cluster) || !cluster.version)
        directory_save_cluster(call, &cluster);
    return ST_OK;
}
