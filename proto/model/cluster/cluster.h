/* A deployment's members and slot map, as the directory publishes them. */
#ifndef PROTO_MODEL_CLUSTER_CLUSTER_H
#define PROTO_MODEL_CLUSTER_CLUSTER_H

#include "proto/base/status.h"
#include "proto/codec/codec.h"
#include "proto/config/role.h"
#include "proto/model/cluster/region.h"
#include "proto/model/cluster/slot_set.h"
#include "proto/model/cluster/version.h"
#include "proto/model/links/lost_codes.h"

enum { CLUSTER_MAX_MEMBERS = 250, ENDPOINT_MAX_BYTES = 280, HASH_KEY_BYTES = 32 };

/* clang-format off */
#define MEMBER_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, u64, role) \
    F(R, 3, text, endpoint) /* empty when it is reached at the directory's own endpoint */ \
    F(R, 4, u64, number)    /* a shard's, from 1; what the slot map holds */ \
    F(R, 5, flag, is_draining) \
    F(R, 6, u64, place)     /* a hash of its host's name and its data directory's path */
RECORD(member, MEMBER_FIELDS);
LIST(member);

/* Slots on their way from one shard to another. The source owns them until the move is done. */
#define MOVE_FIELDS(F, R) \
    F(R, 1, u64, id) /* the version of the cluster record that began it; 0 for no move */ \
    F(R, 2, u64, source) \
    F(R, 3, u64, target) \
    F(R, 4, bytes, slots)
RECORD(move, MOVE_FIELDS);

/* How far the deployment is on the way to a newer version. Each number is a deployment version. */
#define UPGRADE_FIELDS(F, R) \
    F(R, 1, u64, minimum)   /* older programs are refused */ \
    F(R, 2, u64, supported) /* every process of this region was last seen to run at least this */ \
    F(R, 3, u64, adopted)   /* every actor of this region has stored this as its data's format */ \
    F(R, 4, text_list, behind) /* what the next version waits for, in words */
RECORD(upgrade, UPGRADE_FIELDS);

#define CLUSTER_FIELDS(F, R) \
    F(R, 1, u64, deployment) \
    F(R, 2, u64, version)        /* rises with every change to this record */ \
    F(R, 3, member_list, members) \
    F(R, 4, u64, map_epoch)      /* rises with every change to the map; 0 until there is one */ \
    F(R, 5, bytes, slot_map)     /* a shard number a slot, in two bytes, big-endian */ \
    F(R, 6, text, base_url)      /* empty: each gateway's http://localhost:PORT */ \
    F(R, 7, bytes, admin_key_hash) \
    F(R, 8, bytes, hash_key)     /* for dedupe codes and visitor hashes; home's in every region */ \
    F(R, 9, move, move) \
    F(R, 10, i64, moves_held_until_ms) \
    F(R, 11, u64_list, retired)  /* drained shards that have left, and regions that were taken over */ \
    F(R, 12, u64, last_restore)  /* the version that the last restore began with; 0 for none */ \
    F(R, 13, i64, admin_key_written_at_ms) \
    F(R, 14, region_ownership, region_ownership) \
    F(R, 15, region_list, regions) /* as home lists them; empty for a deployment that is alone */ \
    F(R, 16, u64, takeovers)     /* how many regions have been declared gone */ \
    F(R, 17, u64, deployment_version) /* read it with cluster_deployment_version */ \
    F(R, 18, upgrade, upgrade) \
    F(R, 20, id_span_list, lost_codes) \
    F(R, 21, u64, hash_key_version) /* the deployment's version when its hash key was made */ \
    F(R, 22, bytes_list, replaced_admin_keys) /* the hashes of the last few, the newest first */
RECORD(cluster, CLUSTER_FIELDS);
/* clang-format on */

/* These give NULL when there is none. */
member_t *cluster_member(const cluster_t *self, uint64_t id);
member_t *cluster_member_in_role(const cluster_t *self, role_t role);
member_t *cluster_slot_owner(const cluster_t *self, unsigned slot);

slot_set_t cluster_slots_of(const cluster_t *self, uint64_t member);

/* The ids of the shards that own a slot. */
u64_list_t cluster_slot_owners(const cluster_t *self, arena_t *arena);

/* The number of the slot's shard; 0 for none. */
uint64_t cluster_slot_number(const cluster_t *self, unsigned slot);
/* How many shards are not draining. */
size_t cluster_count_active_shards(const cluster_t *self);
bool cluster_is_drained(const cluster_t *self, const member_t *shard);
void cluster_retire(cluster_t *self, arena_t *arena, uint64_t id);
void cluster_add_member(cluster_t *self, arena_t *arena, member_t member);
bool cluster_has_retired(const cluster_t *self, uint64_t id);
/* This deployment, without its addresses or its state. */
region_t cluster_as_region(const cluster_t *self);
bool cluster_has_other_regions(const cluster_t *self);
bool cluster_holds_moves(const cluster_t *self, int64_t now_ms);

uint64_t cluster_deployment_version(const cluster_t *self);
/* The oldest program that may take part. It rises a moment before the deployment's version. */
uint64_t cluster_minimum_program(const cluster_t *self);
/* Call this before storing anything that a program older than `version` would drop or misread.
 * Gives ST_UPGRADE_PENDING, naming who is behind, until the deployment has that version. */
status_t cluster_require_version(const cluster_t *self, uint64_t version, problem_t *problem);

#endif
