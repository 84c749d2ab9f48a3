/* What a client knows about groups of replicas: which replica to ask, and whether to keep retrying.
 * Any thread may use it. */
#ifndef PROTO_CLIENT_REPLICA_GROUPS_H
#define PROTO_CLIENT_REPLICA_GROUPS_H

#include "proto/model/cluster/endpoint.h"
#include "proto/model/cluster/roster.h"

typedef struct groups groups_t;

groups_t *groups_new(void);
void groups_destroy(groups_t **self_p);

/* Keeps the roster if it is newer. If the primary changed, returns true and the old one's endpoint.
 */
bool groups_take(groups_t *self, const roster_t *roster, endpoint_t *deposed);
roster_list_t groups_list(groups_t *self, arena_t *arena);

/* Which replicas of a group one request may ask, and how many it has tried. */
typedef struct {
    uint64_t member;  /* 0 for the directory, until it has been found */
    uint64_t replica; /* ask only this one; 0 for the primary */
    bool may_be_stale;
    unsigned tries;

    bool is_found; /* false if the member is no group */
    bool is_to_primary;
    unsigned first_choice, choices;
} replica_choice_t;

/* Chooses the replica to ask next. A request that may be stale tries each in-sync replica in turn,
 * starting with the followers while the primary is failing. */
bool groups_choose_replica(groups_t *self, replica_choice_t *choice, endpoint_t *endpoint);

/* Reports a try's outcome. Returns false once the primary has failed for longer than a failover
 * takes. */
bool groups_report(groups_t *self, const replica_choice_t *choice, bool is_healthy, int64_t now_ms);
/* Whether a primary has begun to fail since this was last asked, or no group is known. */
bool groups_need_refresh(groups_t *self);

#endif
