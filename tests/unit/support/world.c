#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "support/world_ports.h"

enum { MIN_IN_SYNC = 2, LOG_KEPT = 60 };

static uint64_t draw(world_t *self) {
    return self->dice = XXH3_64bits(&self->dice, sizeof self->dice);
}

unsigned world_roll(world_t *self, unsigned sides) {
    return (unsigned)(draw(self) % sides);
}

void world_start(world_node_t *node) {
    replicator_ports_t ports = world_ports(node);
    replicator_options_t options = {slice_of(node->endpoint), SLICE(""), WORLD_FAILOVER_MS,
                                    MIN_IN_SYNC, draw(node->world) >> 1};
    if (!node->replicator)
        node->replicator = replicator_new(&ports, &options, &node->disk.state, node->world->now_ms);
}

void world_crash(world_node_t *node) {
    replicator_destroy(&node->replicator);
    node->disk.length -= node->disk.unsynced;
    node->disk.unsynced = node->write_count = 0;
    node->paused_until_ms = node->lease_ends_ms = 0;
    node->is_reloading = node->is_damaged = false;
}

void world_wipe(world_node_t *node) {
    world_crash(node);
    node->disk.state = (replica_state_t){"group", draw(node->world) >> 1, .epoch = 1};
    node->disk.heeded_epoch = node->disk.outdated_id = 0;
    node->lost_disk_at_ms = node->world->now_ms;
    node->disk.length = node->disk.trimmed = node->disk.staged_count = 0;
}

world_t *world_new(uint64_t seed, size_t node_count) {
    world_t *self = memory_new(sizeof *self);
    self->seed = self->dice = seed;
    self->now_ms = 1000;
    self->node_count = node_count;
    for (size_t i = 0; i < node_count; i++) {
        world_node_t *node = &self->nodes[i];
        node->world = self;
        snprintf(node->endpoint, sizeof node->endpoint, "tcp://node.example:%u", (unsigned)i + 1);
        world_wipe(node);
        world_start(node);
    }
    replica_t founder = {self->nodes[0].disk.state.id, slice_of(self->nodes[0].endpoint),
                         .is_in_sync = true};
    self->etcd = roster_copy(&self->arena,
                             &(roster_t){ROLE_SHARD, SLICE("group"), 1, .epoch = 1, .version = 1,
                                         .primary = founder.id, .replicas = {&founder, 1}});
    return self;
}

void world_destroy(world_t **self_p) {
    for (size_t i = 0; i < (*self_p)->node_count; i++)
        replicator_destroy(&(*self_p)->nodes[i].replicator);
    arena_free(&(*self_p)->arena);
    free(*self_p);
    *self_p = NULL;
}

static void tell_of_etcd(world_t *self, world_node_t *node) {
    if (self->now_ms >= node->no_etcd_until_ms)
        world_post(self, (world_event_t){EVENT_NEWS, .to = node,
                                         .bytes = ENCODE(&self->arena, roster, &self->etcd)});
}

static void swap(world_t *self, const world_event_t *event) {
    if (event->known.epoch == self->etcd.epoch && event->known.version == self->etcd.version)
        world_require(self,
                      DECODE(&self->arena, roster, event->bytes, &self->etcd) &&
                          roster_is_valid(&self->etcd),
                      "rosters are sound");
    tell_of_etcd(self, event->to);
}

static void finish_reload(world_t *self, world_node_t *node, const world_event_t *event) {
    if (event->known.version != node->disk.state.starts || !node->is_reloading)
        return;
    node->is_reloading = false;
    slice_copy_to((char *)node->disk.log, event->bytes);
    node->disk.trimmed = node->disk.length = event->bytes.len / sizeof(world_change_t);
    node->disk.staged_count = node->disk.unsynced = 0;
    self->reloads++;
    self->healings += node->is_damaged;
    node->lost_disk_at_ms = node->is_damaged ? self->now_ms : node->lost_disk_at_ms;
    node->is_damaged = false;
    replicator_reloaded(node->replicator, self->now_ms);
}

static void check_heeding(world_t *self, world_disk_t *disk, const shipment_ack_t *ack) {
    if (!ack->epoch)
        return;
    world_require(self, ack->epoch >= disk->heeded_epoch, "no older epoch is heeded");
    world_require(self, ack->from != disk->outdated_id, "an old copy is a new replica");
    disk->heeded_epoch = ack->epoch;
}

/* Half of the nodes find a full disk only by a failed write. */
static void tell_of_disk(const world_t *self, world_node_t *node) {
    bool is_failing = self->now_ms < node->full_until_ms && node->full_until_ms % 2;
    replicator_note_disk(node->replicator, node->is_damaged                    ? DISK_DAMAGED
                                           : is_failing                        ? DISK_FAILING
                                           : self->now_ms < node->low_until_ms ? DISK_LOW
                                                                               : DISK_HEALTHY);
}

static void deliver(world_t *self, const world_event_t *event) {
    replicator_t *replicator = event->to->replicator;
    shipment_t shipment;
    shipment_ack_t ack;
    roster_t roster;
    if (!replicator || (event->from && (self->now_ms < event->from->cut_until_ms ||
                                        self->now_ms < event->to->cut_until_ms)))
        return;
    tell_of_disk(self, event->to);
    if (event->kind == EVENT_SHIPMENT && DECODE(&self->arena, shipment, event->bytes, &shipment)) {
        ack = replicator_receive(replicator, &shipment, self->now_ms);
        check_heeding(self, &event->to->disk, &ack);
        world_post(self, (world_event_t){EVENT_RECEIPT, .from = event->to, .to = event->from,
                                         .bytes = ENCODE(&self->arena, shipment_ack, &ack)});
    } else if (event->kind == EVENT_RECEIPT &&
               DECODE(&self->arena, shipment_ack, event->bytes, &ack)) {
        replicator_take_ack(replicator, &ack, self->now_ms);
    } else if (event->kind == EVENT_NEWS && DECODE(&self->arena, roster, event->bytes, &roster)) {
        replicator_take_etcd_roster(replicator, &roster, self->now_ms);
    } else {
        finish_reload(self, event->to, event);
    }
}

/* A node that waits for its followers reads no shipments meanwhile. */
static bool is_due(const world_t *self, const world_event_t *event) {
    return event->at_ms <= self->now_ms &&
           (event->kind == EVENT_SWAP ||
            (self->now_ms >= event->to->paused_until_ms &&
             (event->kind != EVENT_SHIPMENT || !event->to->write_count)));
}

static void deliver_due(world_t *self) {
    for (size_t i = 0; i < self->event_count;) {
        world_event_t event = self->events[i];
        if (!is_due(self, &event)) {
            i++;
            continue;
        }
        self->events[i] = self->events[--self->event_count];
        (event.kind == EVENT_SWAP ? swap : deliver)(self, &event);
    }
}

static bool has_on_disk(const world_disk_t *disk, const world_change_t *change) {
    return disk->length >= change->position.index ||
           (disk->staged_count &&
            memcmp(&disk->staged[disk->staged_count - 1], change, sizeof *change) == 0);
}

static void acknowledge(world_t *self, const world_node_t *node, const world_change_t *last) {
    size_t copies = 0;
    for (size_t i = 0; i < self->node_count; i++)
        copies += has_on_disk(&self->nodes[i].disk, last) ||
                  self->nodes[i].lost_disk_at_ms >= node->write_ends_at_ms - WORLD_FAILOVER_MS;
    world_require(self,
                  copies >= (replicator_roster(node->replicator)->was_redundant ? MIN_IN_SYNC : 1),
                  "an acknowledged write is on enough disks");
    self->acknowledged++;
    if (last->position.index > self->acknowledged_length)
        self->acknowledged_length = last->position.index;
}

static void go_on_writing(world_t *self, world_node_t *node) {
    slice_t slices[2];
    if (replicator_is_staged_by_all(node->replicator)) {
        log_batch_t batch =
            world_batch(world_ports(node).committed(node), node->write, node->write_count, slices);
        if (replicator_finish_write(node->replicator,
                                    world_store(node, &batch, false, &(log_batch_t){0}) == ST_OK,
                                    self->now_ms))
            acknowledge(self, node, &node->write[node->write_count - 1]);
        node->write_count = 0;
    } else if (!replicator_is_primary(node->replicator) || self->now_ms >= node->write_ends_at_ms) {
        replicator_abandon(node->replicator);
        node->write_count = 0;
    }
}

static void begin_writing(world_t *self, world_node_t *node) {
    slice_t slices[2];
    position_t end = world_ports(node).committed(node);
    node->write_count = 1 + world_roll(self, 2);
    node->write_ends_at_ms = self->now_ms + WORLD_FAILOVER_MS;
    for (size_t i = 0; i < node->write_count; i++)
        node->write[i] = (world_change_t){{end.epoch, end.index + 1 + i}, draw(self)};
    log_batch_t batch = world_batch(end, node->write, node->write_count, slices);
    replicator_propose(node->replicator, &batch);
}

static void act(world_t *self, world_node_t *node, unsigned write_percent) {
    tell_of_disk(self, node);
    if (world_roll(self, WORLD_FAILOVER_MS / WORLD_STEP_MS / 4) == 0)
        tell_of_etcd(self, node);
    if (node->write_count)
        go_on_writing(self, node);
    else if (replicator_writes(node->replicator, self->now_ms) == WRITES_TAKEN &&
             world_roll(self, 100) < write_percent)
        begin_writing(self, node);
    replicator_tick(node->replicator, self->now_ms, node->write_count > 0);
    node->lease_ends_ms = replicator_lease_ends_ms(node->replicator, self->now_ms);
    if (node->disk.length > node->disk.trimmed + LOG_KEPT)
        node->disk.trimmed = node->disk.length - LOG_KEPT / 2;
}

void world_run(world_t *self, int64_t duration_ms, unsigned write_percent) {
    for (int64_t until_ms = self->now_ms + duration_ms; self->now_ms < until_ms;
         self->now_ms += WORLD_STEP_MS) {
        deliver_due(self);
        for (world_node_t *node = self->nodes; node < self->nodes + self->node_count; node++)
            if (node->replicator && self->now_ms >= node->paused_until_ms)
                act(self, node, write_percent);
        /* Also of one whose writer is held up, since another thread answers reads. */
        for (world_node_t *node = self->nodes; node < self->nodes + self->node_count; node++)
            world_require(self,
                          !node->replicator || self->now_ms >= node->lease_ends_ms ||
                              node->disk.length >= self->acknowledged_length,
                          "a replica with the lease has every acknowledged write");
    }
}

world_node_t *world_primary(world_t *self) {
    for (world_node_t *node = self->nodes; node < self->nodes + self->node_count; node++)
        if (node->replicator && replicator_writes(node->replicator, self->now_ms) == WRITES_TAKEN)
            return node;
    return NULL;
}

bool world_is_settled(world_t *self) {
    for (world_node_t *node = self->nodes; node < self->nodes + self->node_count; node++)
        if (!roster_is_in_sync(&self->etcd, node->disk.state.id) ||
            node->disk.length != self->agreed_length || node->is_damaged)
            return false;
    return world_primary(self) && self->etcd.replicas.count == self->node_count;
}
