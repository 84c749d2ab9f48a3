/* Which slots should move so that every shard has its fair share, and no more than that has to
 * move. */
#ifndef PROTO_MODEL_CLUSTER_BALANCE_H
#define PROTO_MODEL_CLUSTER_BALANCE_H

#include "proto/model/cluster/cluster.h"

/* Small moves are cheap to repeat, and few links wait while one is being switched. */
enum { MOVE_MAX_SLOTS = 32 };

/* How many slots a shard has above its share; negative below. A draining shard's share is none. */
int balance_surplus(const cluster_t *cluster, const member_t *shard);
/* How many slots have yet to move. */
unsigned balance_slots_to_move(const cluster_t *cluster);

/* The next move between two of the shards in `up`, without an id; false when there is none. */
bool balance_next_move(const cluster_t *cluster, u64_list_t up, arena_t *arena, move_t *move);

#endif
