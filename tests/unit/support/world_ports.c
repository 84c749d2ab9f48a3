/* A simulated node's disk and wires. */
#include "support/world_ports.h"

#include <inttypes.h>

#include "support/unit.h"

void world_require(const world_t *world, bool holds, const char *guarantee) {
    if (!holds)
        fail_msg("seed %" PRIu64 " at %" PRId64 " ms: %s", world->seed, world->now_ms, guarantee);
}

void world_post(world_t *world, world_event_t event) {
    unsigned fate = world_roll(world, 100);
    bool is_message = event.kind != EVENT_RELOADED;
    for (int copies = is_message && fate < world->loss_percent
                          ? 0
                          : 1 + (is_message && fate >= 100 - world->loss_percent);
         copies > 0; copies--) {
        event.at_ms = world->now_ms +
                      (world_roll(world, 8) ? 0 : world_roll(world, world->longest_delay_ms + 1));
        world_require(world, world->event_count < WORLD_MAX_EVENTS, "messages do not multiply");
        world->events[world->event_count++] = event;
    }
}

static position_t position_at(const world_disk_t *disk, size_t length) {
    return length ? disk->log[length - 1].position : (position_t){1, 0};
}

static position_t committed(void *context) {
    const world_disk_t *disk = &((world_node_t *)context)->disk;
    return position_at(disk, disk->length);
}

log_batch_t world_batch(position_t after, const world_change_t *changes, size_t count,
                        slice_t *slices) {
    for (size_t i = 0; i < count; i++)
        slices[i] = slice_at(&changes[i], sizeof *changes);
    return (log_batch_t){after, count ? changes[count - 1].position : after, {slices, count}};
}

static log_batch_t staged(void *context) {
    world_node_t *node = context;
    const world_disk_t *disk = &node->disk;
    if (!disk->staged_count || disk->unsynced)
        return (log_batch_t){0};
    return world_batch(committed(node), disk->staged, disk->staged_count, node->staged_slices);
}

static void apply(world_node_t *node, slice_t bytes) {
    world_t *world = node->world;
    world_change_t *change = &node->disk.log[node->disk.length++];
    memcpy(change, bytes.ptr, sizeof *change);
    world_require(world,
                  change->position.index == node->disk.length && node->disk.length < WORLD_MAX_LOG,
                  "a log has no gaps");
    if (world->agreed_length < node->disk.length)
        world->agreed[world->agreed_length++] = *change;
    world_require(world, memcmp(change, &world->agreed[node->disk.length - 1], sizeof *change) == 0,
                  "replicas apply the same changes");
}

status_t world_store(void *context, const log_batch_t *due, bool was_staged,
                     const log_batch_t *next) {
    world_node_t *node = context;
    world_disk_t *disk = &node->disk;
    if (node->world->now_ms < node->full_until_ms)
        return ST_STORAGE;
    world_require(node->world, !due->changes.count || position_equal(due->after, committed(node)),
                  "a batch continues the log");
    for (size_t i = 0; i < due->changes.count; i++)
        apply(node, due->changes.items[i]);
    disk->unsynced = was_staged && !next->changes.count ? due->changes.count : 0;
    if (!disk->unsynced)
        disk->staged_count = next->changes.count;
    for (size_t i = 0; i < next->changes.count; i++)
        memcpy(&disk->staged[i], next->changes.items[i].ptr, sizeof *disk->staged);
    return ST_OK;
}

static status_t history(void *context, arena_t *arena, position_t after, log_batch_t *batch) {
    enum { PAGE = 24 };
    world_node_t *node = context;
    const world_disk_t *disk = &node->disk;
    if (after.index < disk->trimmed)
        return ST_NOT_FOUND;
    if (after.index > disk->length || !position_equal(after, position_at(disk, after.index)))
        return ST_CHANGED;
    size_t count = disk->length - after.index < PAGE ? disk->length - after.index : PAGE;
    *batch = world_batch(after, disk->log + after.index, count, ARENA_ARRAY(arena, slice_t, PAGE));
    return ST_OK;
}

static log_batch_t epoch_start(void *context, arena_t *arena, uint64_t epoch) {
    world_change_t *change = ARENA_ARRAY(arena, world_change_t, 1);
    change->position = (position_t){epoch, committed(context).index + 1};
    return world_batch(committed(context), change, 1, ARENA_ARRAY(arena, slice_t, 1));
}

static status_t save(void *context, const replica_state_t *state) {
    world_node_t *node = context;
    if (node->world->now_ms < node->full_until_ms)
        return ST_STORAGE;
    node->disk.state = *state;
    return ST_OK;
}

static void send_shipment(void *context, const replica_t *to, const shipment_t *shipment) {
    world_node_t *node = context;
    world_t *world = node->world;
    for (size_t i = 0; i < world->node_count; i++)
        if (slice_is(to->endpoint, world->nodes[i].endpoint))
            world_post(world, (world_event_t){EVENT_SHIPMENT, .from = node, .to = &world->nodes[i],
                                              .bytes = ENCODE(&world->arena, shipment, shipment)});
}

static void propose(void *context, const roster_t *known, const roster_t *wanted) {
    world_node_t *node = context;
    world_t *world = node->world;
    world_require(world,
                  !node->is_damaged || wanted->epoch == known->epoch ||
                      wanted->primary != node->disk.state.id,
                  "a damaged replica does not take over");
    if (world->now_ms >= node->no_etcd_until_ms)
        world_post(world,
                   (world_event_t){EVENT_SWAP, .to = node,
                                   .known = {.epoch = known->epoch, .version = known->version},
                                   .bytes = ENCODE(&world->arena, roster, wanted)});
}

static void reload(void *context, uint64_t source, reload_cause_t cause) {
    (void)cause;
    world_node_t *node = context;
    world_t *world = node->world;
    node->is_reloading = true;
    world_event_t event = {EVENT_RELOADED, .to = node, .known.version = node->disk.state.starts};
    for (size_t i = 0; i < world->node_count; i++)
        if (world->nodes[i].disk.state.id == source)
            event.bytes = arena_copy(
                &world->arena, slice_at(world->nodes[i].disk.log,
                                        world->nodes[i].disk.length * sizeof(world_change_t)));
    world_post(world, event);
}

replicator_ports_t world_ports(world_node_t *node) {
    return (replicator_ports_t){node,        committed, staged,        world_store, history,
                                epoch_start, save,      send_shipment, propose,     reload};
}
