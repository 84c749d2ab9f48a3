#include "support/rig.h"

#include "actors/directory/directory.h"

static rig_t rig;

static int open_new(void **state) {
    (void)state;
    rig = rig_of(&directory_actor);
    rig.settings.shards = 3;
    rig_open(&rig);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static status_t join(uint64_t id, role_t role, const char *endpoint) {
    return RIG_ASK(&rig, JOIN,
                   (&(join_t){.member = {.id = id, .role = role, .endpoint = slice_of(endpoint)}}),
                   NULL);
}

static cluster_t published(void) {
    cluster_t cluster;
    assert_int_equal(RIG_ASK(&rig, CLUSTER_WATCH, NULL, &cluster), ST_OK);
    return cluster;
}

static void slots_are_divided_evenly_once_all_shards_are_there(void **state) {
    (void)state;
    for (uint64_t id = 1; id <= 3; id++) {
        assert_int_equal(published().map_epoch, 0);
        assert_int_equal(join(id, ROLE_SHARD, "tcp://127.0.0.1:1"), ST_OK);
    }
    rig_open(&rig);
    cluster_t cluster = published();
    for (uint64_t id = 1; id <= 3; id++) {
        slot_set_t slots = cluster_slots_of(&cluster, id);
        assert_in_range(slot_set_count(&slots), SLOT_COUNT / 3, SLOT_COUNT / 3 + 1);
    }
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        assert_non_null(cluster_slot_owner(&cluster, slot));
}

static void a_member_is_its_id_and_not_its_address(void **state) {
    (void)state;
    assert_int_equal(join(7, ROLE_ALLOCATOR, "tcp://127.0.0.1:1"), ST_OK);
    assert_int_equal(join(7, ROLE_ALLOCATOR, "tcp://127.0.0.1:2"), ST_OK);
    assert_int_equal(join(8, ROLE_ALLOCATOR, "tcp://127.0.0.1:2"), ST_REFUSED);
    cluster_t cluster = published();
    assert_slice_equal(cluster_member(&cluster, 7)->endpoint, "tcp://127.0.0.1:2");

    join_t replacement = {.member = {.id = 8, .role = ROLE_ALLOCATOR}, .replace_lost = true};
    assert_int_equal(RIG_ASK(&rig, JOIN, &replacement, NULL), ST_OK);
    assert_int_equal(join(7, ROLE_ALLOCATOR, "tcp://127.0.0.1:2"), ST_REFUSED);
}

static void members_that_do_not_belong_are_refused(void **state) {
    (void)state;
    join_t foreign = {.member = {.id = 1, .role = ROLE_SHARD},
                      .deployment = rig.identity->deployment + 1};
    assert_int_equal(RIG_ASK(&rig, JOIN, &foreign, NULL), ST_REFUSED);
    assert_int_equal(join(1, ROLE_DIRECTORY, ""), ST_REFUSED);
    assert_int_equal(join(1, ROLE_SHARD, "ipc:///tmp/x"), ST_REFUSED);
    assert_int_equal(published().members.count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(slots_are_divided_evenly_once_all_shards_are_there,
                                        open_new, close_all),
        cmocka_unit_test_setup_teardown(a_member_is_its_id_and_not_its_address, open_new,
                                        close_all),
        cmocka_unit_test_setup_teardown(members_that_do_not_belong_are_refused, open_new,
                                        close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
