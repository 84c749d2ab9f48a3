/* The replication protocol in a simulated world. SEEDS in the environment runs more schedules. */
#include <stdlib.h>

#include "support/unit.h"
#include "support/world_ports.h"

enum { USUAL_SEEDS = 2000, FAULTS = 12 };
#define FAILOVER_MS ((int64_t)WORLD_FAILOVER_MS)

static void settle(world_t *world) {
    world->loss_percent = world->longest_delay_ms = 0;
    for (size_t i = 0; i < world->node_count; i++)
        world_start(&world->nodes[i]);
    for (int rounds = 0; rounds < 40 && !world_is_settled(world); rounds++)
        world_run(world, FAILOVER_MS, 0);
    world_require(world, world_is_settled(world), "the group recovers once the faults end");
}

static world_t *settled_world(uint64_t seed, size_t node_count) {
    world_t *world = world_new(seed, node_count);
    settle(world);
    world_run(world, FAILOVER_MS, 30);
    settle(world);
    return world;
}

/* A disk may go only while the group is sure to have another. */
static bool can_spare_disk(world_t *world, const world_node_t *node) {
    for (size_t i = 0; i < world->event_count; i++)
        if (world->events[i].kind == EVENT_SWAP)
            return false;
    for (const world_node_t *other = world->nodes; other < world->nodes + world->node_count;
         other++) {
        const replica_t *listed = roster_replica(&world->etcd, other->disk.state.id);
        if (other != node && listed && listed->is_in_sync &&
            listed->starts <= other->disk.state.starts)
            return true;
    }
    return false;
}

static void put_back(world_t *world, world_node_t *node, const world_disk_t *copy) {
    const replica_t *listed = roster_replica(&world->etcd, copy->state.id);
    if (copy->state.id != node->disk.state.id || !listed || listed->starts <= copy->state.starts ||
        !can_spare_disk(world, node))
        return;
    world_wipe(node);
    node->disk = *copy;
    node->disk.outdated_id = copy->state.id;
}

static void order_promotion(world_t *world, world_node_t *primary, const world_node_t *heir) {
    if (primary && primary->replicator)
        replicator_order(primary->replicator, &(group_order_t){ORDER_PROMOTE, heir->disk.state.id},
                         world->now_ms, &(problem_t){0});
}

static void restart(world_node_t *node) {
    world_crash(node);
    world_start(node);
}

/* The one way that a successor comes while the old primary still has its lease. */
static void interrupt_a_handover(world_t *world, world_node_t *primary, int64_t until_ms) {
    world_node_t *heir = &world->nodes[world_roll(world, (unsigned)world->node_count)];
    order_promotion(world, primary, heir);
    world_run(world, WORLD_STEP_MS, 50);
    if (primary)
        primary->paused_until_ms = until_ms;
    if (world_roll(world, 2))
        restart(heir);
    world_run(world, world_roll(world, FAILOVER_MS / 2), 50);
    order_promotion(world, heir, &world->nodes[world_roll(world, (unsigned)world->node_count)]);
}

/* Damage heals by itself, unless every replica in sync has it, or no second one can confirm that
 * the healthy one lacks nothing. Then the operator repairs the damaged ones. */
static void heal(world_t *world) {
    world->loss_percent = world->longest_delay_ms = 0;
    for (int rounds = 0; rounds < 40; rounds++) {
        size_t damaged = 0, healthy = 0, leading = 0;
        for (world_node_t *node = world->nodes; node < world->nodes + world->node_count; node++) {
            world_start(node);
            bool is_in_sync = roster_is_in_sync(&world->etcd, node->disk.state.id);
            damaged += node->is_damaged;
            healthy += is_in_sync && !node->is_damaged;
            leading += replicator_is_primary(node->replicator);
        }
        if (!damaged)
            return;
        bool is_stuck = rounds >= 10 && (!healthy || (!leading && healthy == 1));
        for (world_node_t *node = world->nodes; node < world->nodes + world->node_count; node++)
            if (is_stuck && node->is_damaged)
                restart(node);
        world_run(world, FAILOVER_MS, 0);
    }
}

static void strike(world_t *world, world_disk_t *copies) {
    world_node_t *primary = world_primary(world);
    world_node_t *node = primary && world_roll(world, 2)
                             ? primary
                             : &world->nodes[world_roll(world, (unsigned)world->node_count)];
    int64_t until_ms = world->now_ms + world_roll(world, 3 * FAILOVER_MS);
    switch (world_roll(world, 19)) {
    case 0:
    case 1:
        world_crash(node);
        copies[node - world->nodes] =
            world_roll(world, 2) ? node->disk : copies[node - world->nodes];
        break;
    case 2:
        node->paused_until_ms = until_ms;
        break;
    case 3:
        node->cut_until_ms = until_ms;
        break;
    case 4:
        node->cut_until_ms = node->no_etcd_until_ms = until_ms;
        break;
    case 5:
        for (size_t i = 0; i < world->node_count; i++)
            world->nodes[i].no_etcd_until_ms = until_ms;
        break;
    case 6:
        node->full_until_ms = until_ms;
        break;
    case 7:
        if (can_spare_disk(world, node))
            world_wipe(node);
        break;
    case 8:
        put_back(world, node, &copies[node - world->nodes]);
        break;
    case 9:
        for (size_t i = 0; i < world->node_count; i++)
            world_crash(&world->nodes[i]);
        break;
    case 10:
        restart(node);
        break;
    case 11:
        if (node->replicator)
            replicator_leave(node->replicator);
        world_run(world, world_roll(world, FAILOVER_MS), 50);
        world_crash(node);
        break;
    case 12:
    case 13:
        interrupt_a_handover(world, primary, until_ms);
        break;
    case 14:
        node->low_until_ms = until_ms;
        break;
    case 15:
    case 16:
        node->is_damaged = node->replicator != NULL;
        break;
    default:
        order_promotion(world, primary, node);
    }
}

static void no_schedule_breaks_a_guarantee(void **state) {
    (void)state;
    uint64_t seeds = USUAL_SEEDS, acknowledged = 0, epochs = 0, reloads = 0, healings = 0;
    if (getenv("SEEDS"))
        assert_true(slice_to_u64(slice_of(getenv("SEEDS")), &seeds));
    world_disk_t *copies = memory_new(WORLD_MAX_NODES * sizeof *copies);
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        world_t *world = world_new(seed, seed % 4 ? 3 : 2 + seed / 4 % 4);
        for (size_t i = 0; i < world->node_count; i++)
            copies[i].state.id = 0;
        for (int fault = 0; fault < FAULTS; fault++) {
            world->loss_percent = world_roll(world, 2) * world_roll(world, 20);
            world->longest_delay_ms = world_roll(world, 2) ? 30 : 3 * FAILOVER_MS;
            world_run(world, world_roll(world, 2 * FAILOVER_MS), 50);
            for (size_t i = 0; i < world->node_count; i++)
                if (world_roll(world, 2))
                    world_start(&world->nodes[i]);
            strike(world, copies);
        }
        heal(world);
        settle(world);
        world_require(world, world->agreed_length >= world->acknowledged_length,
                      "no acknowledged write is lost");
        acknowledged += world->acknowledged;
        epochs += world->etcd.epoch;
        reloads += world->reloads;
        healings += world->healings;
        world_destroy(&world);
    }
    free(copies);
    print_message("%llu writes acknowledged, %llu epochs, %llu checkpoints loaded\n",
                  (unsigned long long)acknowledged, (unsigned long long)epochs,
                  (unsigned long long)reloads);
    assert_true(acknowledged > 10 * seeds && epochs > 3 * seeds && reloads > seeds / 20 &&
                healings > seeds / 4);
}

static void a_dead_primary_is_replaced_just_after_the_failover_time(void **state) {
    (void)state;
    world_t *world = settled_world(1, 3);
    world_crash(world_primary(world));
    world_run(world, FAILOVER_MS / 2, 0);
    assert_null(world_primary(world));
    world_run(world, FAILOVER_MS, 0);
    assert_non_null(world_primary(world));
    assert_int_equal(roster_count_in_sync(&world->etcd), 2);
    world_destroy(&world);
}

static void one_replica_of_two_answers_reads_but_takes_no_writes(void **state) {
    (void)state;
    world_t *world = settled_world(2, 2);
    world_crash(&world->nodes[0]);
    world_run(world, 3 * FAILOVER_MS, 50);
    assert_int_equal(replicator_writes(world->nodes[1].replicator, world->now_ms), WRITES_TOO_FEW);
    assert_true(world->nodes[1].lease_ends_ms > world->now_ms);
    world_destroy(&world);
}

static void without_etcd_writes_go_on_until_a_replica_fails(void **state) {
    (void)state;
    world_t *world = settled_world(3, 3);
    for (size_t i = 0; i < world->node_count; i++)
        world->nodes[i].no_etcd_until_ms = INT64_MAX;
    world_crash(&world->nodes[1]);
    world_start(&world->nodes[1]);
    unsigned before = world->acknowledged;
    world_run(world, 5 * FAILOVER_MS, 50);
    assert_true(world->acknowledged > before + 20);
    world_crash(&world->nodes[2]);
    world_run(world, FAILOVER_MS, 50);
    before = world->acknowledged;
    world_run(world, 5 * FAILOVER_MS, 50);
    assert_int_equal(world->acknowledged, before);
    world_destroy(&world);
}

/* A snapshot of a running machine counts as many starts as the real disk. */
static void a_primary_back_from_a_snapshot_gives_way(void **state) {
    (void)state;
    world_t *world = settled_world(4, 3);
    world_disk_t *copy = memory_new(sizeof *copy);
    *copy = world->nodes[0].disk;
    world_run(world, FAILOVER_MS, 50);
    for (size_t i = 0; i < world->node_count; i++)
        world_crash(&world->nodes[i]);
    world->nodes[0].disk = *copy;
    world_start(&world->nodes[0]);
    world_run(world, 5 * FAILOVER_MS, 50);
    assert_false(replicator_is_primary(world->nodes[0].replicator));
    settle(world);
    assert_true(world->nodes[0].disk.length > copy->length);
    free(copy);
    world_destroy(&world);
}

/* It may have given a lease just before, and has forgotten how long that runs. */
static void a_successor_that_has_just_restarted_waits_out_the_lease(void **state) {
    (void)state;
    world_t *world = settled_world(6, 3);
    world_node_t *primary = world_primary(world), *heir = &world->nodes[primary == world->nodes];
    order_promotion(world, primary, heir);
    world_run(world, WORLD_STEP_MS, 0);
    primary->paused_until_ms = INT64_MAX;
    heir->disk.unsynced = heir->disk.staged_count = 0; /* only its process dies */
    restart(heir);
    replicator_take_etcd_roster(heir->replicator, &world->etcd, world->now_ms);
    world_run(world, 2 * FAILOVER_MS, 100);
    assert_true(replicator_is_primary(heir->replicator));
    world_destroy(&world);
}

static void a_primary_that_leaves_hands_over_at_once(void **state) {
    (void)state;
    world_t *world = settled_world(5, 3);
    world_node_t *leaving = world_primary(world);
    replicator_leave(leaving->replicator);
    world_run(world, FAILOVER_MS / 2, 0);
    assert_true(replicator_has_left(leaving->replicator, world->now_ms));
    assert_non_null(world_primary(world));
    assert_ptr_not_equal(world_primary(world), leaving);
    world_destroy(&world);
}

static void a_primary_with_a_disk_problem_hands_over_at_once(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        world_t *world = settled_world(7, 3);
        world_node_t *old = world_primary(world);
        old->low_until_ms = kind == 0 ? INT64_MAX : 0;
        old->full_until_ms = kind == 1 ? INT64_MAX : kind == 2 ? INT64_MAX - 1 : 0;
        old->is_damaged = kind == 3;
        /* One that reports no problem but stores nothing is left behind like a silent one. */
        world_run(world, FAILOVER_MS / 3 + (kind == 2 ? FAILOVER_MS / 2 : 0), 100);
        unsigned before = world->acknowledged;
        uint64_t epoch = world->etcd.epoch;
        world_run(world, FAILOVER_MS / 4, 100);
        assert_true(world->acknowledged > before);
        assert_int_not_equal(world->etcd.primary, old->disk.state.id);
        world_run(world, 10 * FAILOVER_MS, 50);
        assert_int_equal(world->etcd.epoch, epoch);
        assert_false(old->is_damaged);
        world_destroy(&world);
    }
}

static void disks_that_fill_together_cause_no_handover(void **state) {
    (void)state;
    world_t *world = settled_world(8, 3);
    world_node_t *primary = world_primary(world);
    uint64_t version = world->etcd.version;
    for (size_t i = 0; i < world->node_count; i++)
        world->nodes[i].full_until_ms = INT64_MAX;
    world_run(world, 10 * FAILOVER_MS, 0);
    assert_int_equal(world->etcd.version, version);
    assert_true(primary->lease_ends_ms > world->now_ms);
    world_destroy(&world);
}

static void damaged_replicas_wait_for_the_healthy_one(void **state) {
    (void)state;
    world_t *world = settled_world(9, 3);
    world_node_t *healthy = world_primary(world);
    uint64_t epoch = world->etcd.epoch;
    world_crash(healthy);
    for (size_t i = 0; i < world->node_count; i++)
        world->nodes[i].is_damaged = &world->nodes[i] != healthy;
    world_run(world, 10 * FAILOVER_MS, 50);
    assert_int_equal(world->etcd.epoch, epoch);
    settle(world);
    assert_int_equal(world->healings, 2);
    world_destroy(&world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_primary_is_replaced_just_after_the_failover_time),
        cmocka_unit_test(one_replica_of_two_answers_reads_but_takes_no_writes),
        cmocka_unit_test(without_etcd_writes_go_on_until_a_replica_fails),
        cmocka_unit_test(a_primary_back_from_a_snapshot_gives_way),
        cmocka_unit_test(a_successor_that_has_just_restarted_waits_out_the_lease),
        cmocka_unit_test(a_primary_that_leaves_hands_over_at_once),
        cmocka_unit_test(a_primary_with_a_disk_problem_hands_over_at_once),
        cmocka_unit_test(disks_that_fill_together_cause_no_handover),
        cmocka_unit_test(damaged_replicas_wait_for_the_healthy_one),
        cmocka_unit_test(no_schedule_breaks_a_guarantee),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
