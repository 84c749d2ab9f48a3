#include "support/unit.h"

#include "proto/model/cluster/balance.h"

enum { MAX_SHARDS = 40 };

static member_t members[MAX_SHARDS];
static char map[2 * SLOT_COUNT];
static cluster_t cluster;

/* Its id is its number. */
static void add_shard(void) {
    uint64_t number = ++cluster.members.count;
    members[number - 1] = (member_t){.id = number, .role = ROLE_SHARD, .number = number};
}

static int start_with_one_shard(void **state) {
    (void)state;
    cluster = (cluster_t){.members.items = members, .map_epoch = 1, .slot_map = {map, sizeof map}};
    add_shard();
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        big_endian_write(map + 2 * slot, 1, 2);
    return 0;
}

static unsigned slots_of(uint64_t shard) {
    slot_set_t slots = cluster_slots_of(&cluster, shard);
    return slot_set_count(&slots);
}

/* Returns how many slots it moved. */
static unsigned move_once(uint64_t down) {
    u64_list_t up = {0};
    for (uint64_t id = 1; id <= cluster.members.count; id++)
        if (id != down)
            LIST_ADD(unit_arena(), up) = id;
    move_t move;
    if (!balance_next_move(&cluster, up, unit_arena(), &move))
        return 0;
    slot_set_t slots = slot_set_of_bytes(move.slots);
    assert_in_range(slot_set_count(&slots), 1, MOVE_MAX_SLOTS);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (slot_set_has(&slots, slot)) {
            assert_int_equal(cluster_slot_number(&cluster, slot), move.source);
            big_endian_write(map + (size_t)2 * slot, move.target, 2);
        }
    }
    return slot_set_count(&slots);
}

static unsigned settle(uint64_t down) {
    unsigned total = 0;
    for (unsigned moved; (moved = move_once(down));) {
        total += moved;
        assert_true(total <= SLOT_COUNT);
    }
    return total;
}

static void assert_even(void) {
    size_t share = SLOT_COUNT / cluster_count_active_shards(&cluster);
    for (size_t i = 0; i < cluster.members.count; i++) {
        if (members[i].is_draining)
            assert_int_equal(slots_of(members[i].id), 0);
        else
            assert_in_range(slots_of(members[i].id), share, share + 1);
    }
    assert_int_equal(balance_slots_to_move(&cluster), 0);
}

static void only_a_newcomers_share_moves_and_only_a_drained_shards_slots(void **state) {
    (void)state;
    for (unsigned shards = 2; shards <= MAX_SHARDS; shards++) {
        add_shard();
        assert_int_equal(balance_slots_to_move(&cluster), SLOT_COUNT / shards);
        assert_int_equal(settle(0), SLOT_COUNT / shards);
        assert_even();
    }
    for (size_t i = 1; i < MAX_SHARDS; i++) {
        member_t *leaving = &members[i * 7 % MAX_SHARDS];
        unsigned held = slots_of(leaving->id);
        leaving->is_draining = true;
        assert_int_equal(settle(0), held);
        assert_even();
    }
}

static void shards_may_join_and_drain_before_the_last_has_its_share(void **state) {
    (void)state;
    for (int i = 0; i < 6; i++) {
        add_shard();
        assert_int_not_equal(move_once(0), 0);
    }
    members[2].is_draining = true;
    unsigned foreseen = balance_slots_to_move(&cluster);
    assert_int_equal(settle(0), foreseen);
    assert_even();
}

static void a_shard_that_is_down_neither_gives_nor_takes(void **state) {
    (void)state;
    add_shard();
    assert_int_equal(settle(1) + settle(2), 0);
    settle(0);
    add_shard();
    settle(2);
    assert_int_equal(slots_of(2), SLOT_COUNT / 2);
    assert_int_equal(slots_of(1), SLOT_COUNT / 3);
    settle(0);
    assert_even();
}

static void nothing_moves_before_there_is_a_map(void **state) {
    (void)state;
    add_shard();
    cluster.map_epoch = 0;
    assert_int_equal(balance_slots_to_move(&cluster) + settle(0), 0);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup(name, start_with_one_shard)
    const struct CMUnitTest tests[] = {
        TEST(only_a_newcomers_share_moves_and_only_a_drained_shards_slots),
        TEST(shards_may_join_and_drain_before_the_last_has_its_share),
        TEST(a_shard_that_is_down_neither_gives_nor_takes),
        TEST(nothing_moves_before_there_is_a_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
