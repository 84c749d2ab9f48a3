/* What a client knows of the members that are groups of replicas: whom to ask, and whether to keep
 * trying. Any thread may use it. */
#ifndef PROTO_CLIENT_GROUPS_H
#define PROTO_CLIENT_GROUPS_H

#include "proto/model/cluster/endpoint.h"
#include "proto/model/cluster/roster.h"

typedef struct groups groups_t;

groups_t *groups_new(void);
void groups_destroy(groups_t **self_p);

/* Keeps it if it is news. True, with its endpoint, if that deposes a primary. */
bool groups_take(groups_t *self, const roster_t *roster, endpoint_t *deposed);
roster_list_t groups_list(groups_t *self, arena_t *arena);

/* One request's way through a group. */
typedef struct {
    uint64_t member;  /* 0 for the directory, until it has been found */
    uint64_t replica; /* ask only this one; 0 for the primary */
    bool may_be_stale;
    unsigned tries;

    bool is_found; /* false if the member is no group */
    bool is_to_primary;
    unsigned first_choice, choices;
} course_t;

/* Whom to ask next. A request that may be stale goes round all who are in sync, and starts with the
 * followers while there is trouble. */
bool groups_steer(groups_t *self, course_t *course, endpoint_t *endpoint);

/* Says how the primary did. True unless it has been failing for longer than a failover takes. */
bool groups_report(groups_t *self, const course_t *course, bool is_well, int64_t now_ms);
/* Whether a primary has begun to fail since this was last asked, or no group is known. */
bool groups_want_news(groups_t *self);

#endif
