/* Verifying a store that nothing writes to: its blocks, its records, and all that follows from
 * them. Memory is bounded; derived rows are worked out afresh in a temporary directory. */
#ifndef STORAGE_CHECK_CHECK_H
#define STORAGE_CHECK_CHECK_H

#include "proto/model/cluster/cluster.h"
#include "storage/core/identity.h"

enum { CHECK_MAX_LISTED = 20 };

typedef struct {
    uint64_t records;
    uint64_t unknown_records; /* a newer version's; only their blocks are checked */
    uint64_t faults;
    text_list_t listed;   /* the first faults, in words */
    text_list_t notes;    /* damage that has cost nothing, or cannot be told from a crash */
    bool is_only_derived; /* no record is at fault */
    cluster_t cluster;    /* a directory's */
} findings_t;

/* Damage goes in the verdict; a failure means that the check itself could not be made. A shard is
 * also held to `cluster`, unless that is empty. */
status_t check_store(const identity_t *identity, const cluster_t *cluster, arena_t *arena,
                     findings_t *findings, problem_t *problem);

/* ST_CORRUPT, with the remedy, if a sound store is older than the copy of its marker under `data`
 * says that it should be. */
status_t check_store_age(const identity_t *identity, const char *data, problem_t *problem);

#endif
