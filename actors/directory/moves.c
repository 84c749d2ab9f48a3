/* The slot move in the cluster record. Changing that record begins a move, switches the slots or
 * rolls the move back, and the shards then act on it. */
#include <inttypes.h>

#include "actors/directory/handlers.h"
#include "proto/base/clock.h"

static status_t find_shard(call_t *call, const cluster_t *cluster, uint64_t id, member_t **shard) {
    *shard = cluster_member(cluster, id);
    if (*shard && (*shard)->role == ROLE_SHARD)
        return ST_OK;
    problem_set(call->problem, ST_NOT_FOUND, "there is no shard %016" PRIx64, id);
    return ST_NOT_FOUND;
}

status_t directory_begin_move(call_t *call) {
    const move_t *wanted = call->request;
    cluster_t cluster;
    member_t *source, *target;
    TRY(directory_load_cluster(call, &cluster));
    TRY(find_shard(call, &cluster, wanted->source, &source));
    TRY(find_shard(call, &cluster, wanted->target, &target));
    slot_set_t offered = cluster_slots_of(&cluster, source->id);
    slot_set_t foreign = slot_set_without(slot_set_of_bytes(wanted->slots), &offered);
    if (cluster.move.id || source == target || target->is_draining || slot_set_count(&foreign))
        return problem_set(call->problem, ST_CHANGED, "that move no longer fits the cluster");
    cluster.move = *wanted;
    cluster.move.id = cluster.version + 1;
    directory_save_cluster(call, &cluster);
    *(cluster_t *)call->reply = cluster;
    return ST_OK;
}

static status_t switch_slots(call_t *call, cluster_t *cluster) {
    member_t *target;
    TRY(find_shard(call, cluster, cluster->move.target, &target));
    if (cluster_holds_moves(cluster, call->now_ms))
        return problem_set(call->problem, ST_BUSY, "a backup is holding the slots in place");
    slot_set_t slots = slot_set_of_bytes(cluster->move.slots);
    char *map = ARENA_ARRAY(call->arena, char, (size_t)2 * SLOT_COUNT);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        big_endian_write(
            map + (size_t)2 * slot,
            slot_set_has(&slots, slot) ? target->number : cluster_slot_number(cluster, slot), 2);
    cluster->slot_map = slice_at(map, (size_t)2 * SLOT_COUNT);
    cluster->map_epoch++;
    metric_add(call->metrics, METRIC_SLOTS_MOVED, slot_set_count(&slots));
    return ST_OK;
}

status_t directory_end_move(call_t *call) {
    const move_end_t *end = call->request;
    cluster_t *cluster = call->reply;
    TRY(directory_load_cluster(call, cluster));
    if (!end->move_id || cluster->move.id != end->move_id)
        return end->is_done ? problem_set(call->problem, ST_CHANGED, "that move is over already")
                            : ST_OK;
    if (end->is_done)
        TRY(switch_slots(call, cluster));
    metric_add(call->metrics, METRIC_MOVES_ROLLED_BACK, !end->is_done);
    cluster->move = (move_t){0};
    directory_save_cluster(call, cluster);
    return ST_OK;
}

status_t directory_hold_moves(call_t *call) {
    int64_t duration_ms = ((const hold_t *)call->request)->duration_ms;
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    cluster.moves_held_until_ms = duration_ms <= 0 ? 0 : call->now_ms + MIN(duration_ms, MINUTE_MS);
    directory_save_cluster(call, &cluster);
    return ST_OK;
}

status_t directory_drain_shard(call_t *call) {
    cluster_t cluster;
    member_t *shard;
    TRY(directory_load_cluster(call, &cluster));
    TRY(find_shard(call, &cluster, ((const member_name_t *)call->request)->id, &shard));
    if (shard->is_draining)
        return ST_OK;
    shard->is_draining = true;
    if (!cluster_count_active_shards(&cluster))
        return problem_set(call->problem, ST_LAST_SHARD,
                           "no other shard could take its slots; start one first");
    directory_save_cluster(call, &cluster);
    return ST_OK;
}

status_t directory_retire_shard(call_t *call) {
    cluster_t cluster;
    member_t *shard;
    TRY(directory_load_cluster(call, &cluster));
    TRY(find_shard(call, &cluster, ((const member_name_t *)call->request)->id, &shard));
    if (!cluster_is_drained(&cluster, shard))
        return problem_set(call->problem, ST_CHANGED, "that shard is not drained");
    cluster_retire(&cluster, call->arena, shard->id);
    member_t *end = cluster.members.items + --cluster.members.count;
    memmove(shard, shard + 1, (size_t)(end - shard) * sizeof *shard);
    directory_save_cluster(call, &cluster);
    return ST_OK;
}
