#include "proto/model/cluster/balance.h"

/* By shard number. */
typedef struct {
    int held[CLUSTER_MAX_MEMBERS + 1];
} slot_counts_t;

static slot_counts_t count_slots(const cluster_t *cluster) {
    slot_counts_t counts = {0};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        uint64_t number = cluster_slot_number(cluster, slot);
        counts.held[number <= CLUSTER_MAX_MEMBERS ? number : 0]++;
    }
    return counts;
}

static bool takes_slots(const member_t *member) {
    return member->number && member->number <= CLUSTER_MAX_MEMBERS && !member->is_draining;
}

/* The remainder of the division goes to the shards that have the most, so fewer slots move. */
static int surplus_of(const cluster_t *cluster, const slot_counts_t *counts,
                      const member_t *shard) {
    if (!cluster->map_epoch || !shard->number || shard->number > CLUSTER_MAX_MEMBERS)
        return 0;
    int held = counts->held[shard->number], active = 0, ahead = 0;
    for (size_t i = 0; i < cluster->members.count; i++) {
        const member_t *other = &cluster->members.items[i];
        if (!takes_slots(other))
            continue;
        int its = counts->held[other->number];
        active++;
        ahead += its > held || (its == held && other->number < shard->number);
    }
    if (!active)
        return 0;
    return shard->is_draining ? held : held - SLOT_COUNT / active - (ahead < SLOT_COUNT % active);
}

int balance_surplus(const cluster_t *cluster, const member_t *shard) {
    slot_counts_t counts = count_slots(cluster);
    return surplus_of(cluster, &counts, shard);
}

unsigned balance_slots_to_move(const cluster_t *cluster) {
    slot_counts_t counts = count_slots(cluster);
    unsigned total = 0;
    for (size_t i = 0; i < cluster->members.count; i++) {
        int surplus = surplus_of(cluster, &counts, &cluster->members.items[i]);
        total += surplus > 0 ? (unsigned)surplus : 0;
    }
    return total;
}

bool balance_next_move(const cluster_t *cluster, u64_list_t up, arena_t *arena, move_t *move) {
    slot_counts_t counts = count_slots(cluster);
    int most = 0, least = 0;
    *move = (move_t){0};
    for (size_t i = 0; i < up.count; i++) {
        const member_t *shard = cluster_member(cluster, up.items[i]);
        int surplus = shard ? surplus_of(cluster, &counts, shard) : 0;
        if (surplus > most) {
            most = surplus;
            move->source = up.items[i];
        } else if (surplus < least) {
            least = surplus;
            move->target = up.items[i];
        }
    }
    int count = most < -least ? most : -least;
    slot_set_t offered = cluster_slots_of(cluster, move->source), chosen = {0};
    for (unsigned slot = SLOT_COUNT, taken = 0;
         slot-- > 0 && (int)taken < count && taken < MOVE_MAX_SLOTS;) {
        if (slot_set_has(&offered, slot)) {
            slot_set_add(&chosen, slot);
            taken++;
        }
    }
    move->slots = arena_copy(arena, slot_set_bytes(&chosen));
    return count > 0;
}
