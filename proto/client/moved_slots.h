/* What a client does about a shard that answers `moved`, so that it does not depend on the
 * directory, which may have died in the middle of a slot switch. */
#ifndef PROTO_CLIENT_MOVED_SLOTS_H
#define PROTO_CLIENT_MOVED_SLOTS_H

#include "proto/client/client.h"

/* Answers a LINK_RESOLVE for a slot that is fenced from the source's copy, if the target confirms
 * that it has not taken the slot over. False, with the exchange unchanged, if that cannot be done.
 */
bool moved_resolve_fenced(client_t *client, arena_t *arena, exchange_t *resolve,
                          int64_t give_up_at_ms);

/* Exchanges cluster records with the slot's owner and both ends of the move under way, so that all
 * of them come to have the newest that any of them has. */
void moved_share_cluster(client_t *client, arena_t *arena, unsigned slot, int64_t give_up_at_ms);

#endif
