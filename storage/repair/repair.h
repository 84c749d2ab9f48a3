/* Making a stopped role's damaged database usable again, from what can still be read of it. */
#ifndef STORAGE_REPAIR_REPAIR_H
#define STORAGE_REPAIR_REPAIR_H

#include "storage/core/identity.h"
#include "storage/shard/ownership.h"

typedef struct {
    uint64_t member;
    ownership_t ownership;
} shard_claim_t;

typedef struct {
    shard_claim_t *items;
    size_t count;
} shard_claim_list_t;

typedef struct {
    const identity_t *identity;
    const char *data;    /* the --data that keeps the copy of its marker */
    const char *keep_as; /* the new path of the damaged database */
    int64_t now_ms;
    /* A directory that has lost changes takes its slot map from the shards. If some shards are not
     * available, the operator must confirm that the map has not changed. */
    shard_claim_list_t shards;
    bool is_map_unchanged;
    arena_t *arena;
    problem_t *problem;

    /* The outcome. */
    uint64_t records;
    bool has_lost;         /* records may be missing, or older than they were */
    uint64_t lost_changes; /* at the end of the change log, as far as that is known */
    text_list_t repaired;  /* what was done about each record that is known to be lost */
} repair_t;

/* Builds a new database beside the old one, and then exchanges them. After a failure, the old one
 * is as it was. */
status_t repair_store(repair_t *self);

/* Completes an exchange that was interrupted, if there is one. */
status_t repair_finish_exchange(const char *directory, const char *keep_as, problem_t *problem);

/* Reads which slots an undamaged shard says that it owns. */
status_t repair_read_claim(const identity_t *shard, shard_claim_t *claim, problem_t *problem);

/* Updates an undamaged directory after a shard has lost changes, so that every revocation is
 * written to its link again. Unless `allocator` is NULL, it also keeps every code generated so far
 * from being claimed as an alias. */
status_t repair_protect_lost_links(identity_t *directory, const identity_t *allocator,
                                   int64_t now_ms, problem_t *problem);

#endif
