/* Rosters in etcd: as JSON, so that an operator can read them, under groups/ROLE/NAME. */
#ifndef PROTO_CLIENT_ETCD_ROSTERS_H
#define PROTO_CLIENT_ETCD_ROSTERS_H

#include "proto/client/etcd/etcd.h"
#include "proto/model/cluster/roster.h"

slice_t roster_to_text(arena_t *arena, const roster_t *roster);
/* False unless the text is a valid roster. */
bool roster_of_text(arena_t *arena, slice_t text, roster_t *roster);

/* ST_NOT_FOUND, with a zeroed roster, when there is no such group. */
status_t rosters_get(etcd_t *etcd, arena_t *arena, role_t role, slice_t group, roster_t *roster,
                     problem_t *problem);
/* Leaves out those that cannot be read. */
status_t rosters_list(etcd_t *etcd, arena_t *arena, roster_list_t *rosters, problem_t *problem);

/* ST_CHANGED unless etcd has the epoch and version of `known`, or, if that is zeroed, no such
 * group. */
status_t rosters_swap(etcd_t *etcd, arena_t *arena, const roster_t *known, const roster_t *wanted,
                      problem_t *problem);

#endif
