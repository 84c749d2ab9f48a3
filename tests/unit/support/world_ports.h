/* What the simulated world's two files share. */
#ifndef TESTS_UNIT_SUPPORT_WORLD_PORTS_H
#define TESTS_UNIT_SUPPORT_WORLD_PORTS_H

#include "support/world.h"

replicator_ports_t world_ports(world_node_t *node);
status_t world_store(void *context, const log_batch_t *due, bool was_staged,
                     const log_batch_t *next);
log_batch_t world_batch(position_t after, const world_change_t *changes, size_t count,
                        slice_t *slices);

/* Delivers it late, twice or never. */
void world_post(world_t *world, world_event_t event);
void world_require(const world_t *world, bool holds, const char *guarantee);

#endif
