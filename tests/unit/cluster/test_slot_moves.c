/* Moves between two shards' engines, with a directory's, checked against a model of the links. */
#include "support/rig.h"

#include <limits.h>

#include "actors/directory/directory.h"
#include "actors/jobs/rebalancing/slot_move.h"
#include "actors/shard/shard.h"

enum { MAX_LINKS = 2000, FEW_SLOTS = 8 };

static rig_t directory, shards[2];
static rig_t *source, *target;
static slot_set_t moving;

typedef struct {
    link_t link;
    bool is_deleted;
} known_t;
static known_t model[MAX_LINKS];
static size_t known_count;
static unsigned codes_tried;

/* What the host does besides passing messages on. */
typedef struct {
    bool has_traffic; /* writes before every message */
    int answers_left; /* after these, the rebalancer hears nothing more */
    bool loses_reply; /* though the next message still arrives */
    int stops_at;     /* a step, or -1 */
    int waits;
    int parts;
} script_t;
static script_t script;

static uint64_t id_of(const rig_t *rig) {
    return rig->identity->member;
}

static cluster_t published(void) {
    cluster_t cluster;
    assert_int_equal(RIG_ASK(&directory, CLUSTER_WATCH, NULL, &cluster), ST_OK);
    return cluster;
}

static void tell(rig_t *shard) {
    cluster_t cluster = published();
    assert_int_equal(RIG_ASK(shard, SLOTS_ASSIGN, &cluster, NULL), ST_OK);
}

/* A link in a slot that moves. */
static link_t new_link(int padding) {
    slice_t code;
    do
        code = arena_printf(unit_arena(), "code-%u", codes_tried++);
    while (!slot_set_has(&moving, code_slot(SLICE(""), code)));
    static slice_t tag = {"tagged", sizeof "tagged" - 1};
    return (link_t){.name.code = code,
                    .tenant_id = SLICE("one"),
                    .is_alias = known_count % 2,
                    .tags = {&tag, 1},
                    .version = 1,
                    .behaviour.destination_url =
                        arena_printf(unit_arena(), "https://example.com/%0*d", padding, 0)};
}

/* As a gateway would. False while neither shard serves the slot. */
static bool write_to_owner(exchange_t exchange) {
    int served = 0;
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        if (rig_ask(&shards[i], &exchange) != ST_MOVED) {
            assert_int_equal(exchange.problem.status, ST_OK);
            served++;
        }
    }
    assert_true(served <= 1);
    return served;
}

static void create_one(int padding) {
    link_t link = new_link(padding);
    assert_true(known_count < MAX_LINKS);
    if (write_to_owner(EXCHANGE(LINK_CREATE, &link, NULL)))
        model[known_count++] = (known_t){link, false};
}

static void change_one(void) {
    static size_t turn;
    known_t *known = &model[++turn * 7 % known_count];
    link_t link = known->link;
    link.behaviour.destination_url = arena_printf(unit_arena(), "https://example.com/%zu", turn);
    link_request_t deletion = {.name = link.name};
    bool deletes = turn % 3 == 0;
    if (known->is_deleted || !write_to_owner(deletes ? EXCHANGE(LINK_DELETE, &deletion, NULL)
                                                     : EXCHANGE(LINK_UPDATE, &link, NULL)))
        return;
    link.version++;
    *known = (known_t){link, deletes};
}

static shard_status_t status_of(rig_t *shard) {
    shard_status_t status;
    assert_int_equal(RIG_ASK(shard, SHARD_STATUS, NULL, &status), ST_OK);
    return status;
}

static status_t ask(void *context, arena_t *arena, exchange_t *exchange) {
    (void)context;
    (void)arena;
    if (script.has_traffic) {
        create_one(1);
        change_one();
    }
    rig_t *rig = !exchange->member                   ? &directory
                 : exchange->member == id_of(source) ? source
                                                     : target;
    if (script.answers_left-- > 0)
        return rig_ask(rig, exchange);
    if (script.loses_reply)
        rig_ask(rig, exchange);
    script.loses_reply = false;
    return ST_TIMEOUT;
}

static status_t pace(void *context, size_t bytes) {
    (void)context;
    script.parts += bytes > 0;
    script.waits += !bytes;
    if (!bytes)
        engine_tick(target->engine, true, target->now_ms);
    return ST_OK;
}

static status_t reach(void *context, move_step_t step) {
    (void)context;
    return (int)step == script.stops_at ? ST_UNAVAILABLE : ST_OK;
}

static const slot_move_host_t host = {NULL, ask, pace, reach};
static const script_t undisturbed = {.answers_left = INT_MAX, .stops_at = -1};

/* Away from whoever has the slots now. */
static cluster_t begin_move(void) {
    cluster_t cluster = published();
    bool is_first = cluster_slot_owner(&cluster, 0)->id == id_of(&shards[0]);
    source = &shards[!is_first];
    target = &shards[is_first];
    move_t move = {0, id_of(source), id_of(target), slot_set_bytes(&moving)};
    assert_int_equal(RIG_ASK(&directory, MOVE_BEGIN, &move, &cluster), ST_OK);
    return cluster;
}

static move_t move_until(move_step_t step) {
    cluster_t cluster = begin_move();
    script.stops_at = (int)step;
    assert_int_equal(slot_move_run(&host, &cluster), ST_UNAVAILABLE);
    script.stops_at = -1;
    return cluster.move;
}

static void move_all_the_way(void) {
    cluster_t cluster = begin_move();
    assert_int_equal(slot_move_run(&host, &cluster), ST_OK);
}

static size_t count_rows(rig_t *shard, exchange_t exchange, page_request_t *range) {
    size_t count = 0;
    page_t page = {0};
    exchange.reply = &page;
    do {
        *range = (page_request_t){.after = page.stopped_at, .limit = 500};
        assert_int_equal(rig_ask(shard, &exchange), ST_OK);
        count += page.rows.count;
    } while (page.stopped_at.len);
    return count;
}

static void assert_lists(rig_t *shard, size_t links, size_t audit_entries) {
    link_query_t all = {.tenant_id = SLICE("one")};
    link_query_t tagged = {.tenant_id = SLICE("one"), .tag = SLICE("tagged")};
    audit_query_t audit = {.tenant_id = SLICE("one")};
    assert_int_equal(count_rows(shard, EXCHANGE(LINK_LIST, &all, NULL), &all.page), links);
    assert_int_equal(count_rows(shard, EXCHANGE(LINK_LIST, &tagged, NULL), &tagged.page), links);
    assert_int_equal(count_rows(shard, EXCHANGE(LINK_AUDIT, &audit, NULL), &audit.page),
                     audit_entries);
    assert_int_equal(status_of(shard).links, links);
}

static void assert_holds_the_model(rig_t *owner, rig_t *other) {
    size_t links = 0, audit_entries = 0;
    for (const known_t *known = model; known < model + known_count; known++) {
        target_t found;
        assert_int_equal(RIG_ASK(other, LINK_RESOLVE, &known->link.name, NULL), ST_MOVED);
        assert_int_equal(RIG_ASK(owner, LINK_RESOLVE, &known->link.name, &found), ST_OK);
        if (known->is_deleted)
            assert_int_equal(RIG_ASK(owner, LINK_CREATE, &known->link, NULL), ST_ALIAS_RETIRED);
        assert_true(known->is_deleted ? found.behaviour.state == LINK_DELETED
                                      : slice_equal(found.behaviour.destination_url,
                                                    known->link.behaviour.destination_url));
        links += !known->is_deleted;
        audit_entries += known->link.version;
    }
    assert_lists(owner, links, audit_entries);
    assert_lists(other, 0, 0);
}

static int open_new(void **state) {
    (void)state;
    directory = rig_of(&directory_actor);
    rig_open(&directory);
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        shards[i] = rig_of(&shard_actor);
        rig_open(&shards[i]);
        join_t join = {.member = {.id = id_of(&shards[i]), .role = ROLE_SHARD}};
        assert_int_equal(RIG_ASK(&directory, JOIN, &join, NULL), ST_OK);
        tell(&shards[i]);
    }
    moving = (slot_set_t){0};
    for (unsigned slot = 0; slot < FEW_SLOTS; slot++)
        slot_set_add(&moving, slot);
    script = undisturbed;
    for (known_count = 0; known_count < 20;)
        create_one(1);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&directory);
    rig_close(&shards[0]);
    rig_close(&shards[1]);
    return 0;
}

static void writes_between_any_two_messages_arrive_and_the_source_cleans_up(void **state) {
    (void)state;
    while (known_count < 600)
        create_one(1900);
    script.has_traffic = true;
    move_all_the_way();
    assert_true(script.parts > 3);
    assert_holds_the_model(target, source);
    assert_int_equal(status_of(source).slots_to_clean, FEW_SLOTS);
    while (engine_tick(source->engine, true, source->now_ms))
        continue;
    assert_int_equal(status_of(source).slots_to_clean, 0);
    script = undisturbed;
    move_until(MOVE_BEGUN);
    assert_int_equal(status_of(target).links_in_move, 0);
}

static void slots_come_back_only_once_the_old_copy_is_gone(void **state) {
    (void)state;
    move_all_the_way();
    for (int i = 0; i < 20; i++)
        change_one();
    move_until(MOVE_BEGUN);
    assert_true(script.waits > 0);
    assert_int_equal(status_of(target).links_in_move, 0);
}

static void a_crash_at_any_message_ends_in_a_switch_or_a_rollback(void **state) {
    (void)state;
    int switches = 0, rollbacks = 0;
    for (int cut = 0; script.answers_left <= 0 || !cut; cut++) {
        while (engine_tick(shards[0].engine, true, shards[0].now_ms) ||
               engine_tick(shards[1].engine, true, shards[1].now_ms))
            continue;
        cluster_t cluster = begin_move();
        script = (script_t){.answers_left = cut / 2, .loses_reply = cut % 2, .stops_at = -1};
        slot_move_run(&host, &cluster);
        rig_open(cut % 3 == 0 ? &directory : cut % 3 == 1 ? source : target);
        create_one(1);
        change_one();

        assert_int_equal(
            RIG_ASK(&directory, MOVE_END, (&(move_end_t){cluster.move.id, false}), NULL), ST_OK);
        tell(target);
        create_one(1);
        tell(source);
        change_one();
        bool has_switched = published().map_epoch > cluster.map_epoch;
        assert_holds_the_model(has_switched ? target : source, has_switched ? source : target);
        switches += has_switched;
        rollbacks += !has_switched;
    }
    assert_true(switches > 1 && rollbacks > 10);
}

static void a_fence_outlasts_a_restart_and_holds_within_its_own_group(void **state) {
    (void)state;
    move_t move = move_until(MOVE_CAUGHT_UP);
    link_t early = new_link(1), late = new_link(1);
    exchange_t group[] = {EXCHANGE(LINK_CREATE, &early, NULL),
                          EXCHANGE(SLOTS_FENCE, &(move_name_t){move.id}, NULL),
                          EXCHANGE(LINK_CREATE, &late, NULL)};
    rig_ask_all(source, group, COUNT_OF(group));
    assert_int_equal(group[0].problem.status, ST_OK);
    assert_int_equal(group[2].problem.status, ST_MOVED);
    rig_open(source);
    assert_int_equal(RIG_ASK(source, LINK_RESOLVE, &early.name, NULL), ST_MOVED);
}

static void messages_of_a_move_that_is_over_change_nothing(void **state) {
    (void)state;
    move_t move = move_until(MOVE_COMPLETE);
    cluster_t during = published();
    assert_int_equal(slot_move_end(&host, &move, false), ST_OK);
    assert_int_equal(RIG_ASK(source, SLOTS_ASSIGN, &during, NULL), ST_OK);
    assert_int_equal(RIG_ASK(source, SLOTS_FENCE, &(move_name_t){move.id}, NULL), ST_CHANGED);
    slot_batch_delivery_t delivery = {.move_id = move.id, .sequence = 1};
    assert_int_equal(RIG_ASK(target, SLOT_BATCH_TAKE, &delivery, NULL), ST_CHANGED);
    assert_int_equal(slot_move_end(&host, &move, true), ST_CHANGED);
    assert_holds_the_model(source, target);
}

static void a_retry_that_follows_its_slot_gets_the_first_answer(void **state) {
    (void)state;
    /* Slots from all over, since their numbers are stored in different widths. */
    for (unsigned slot = 0; slot < SLOT_COUNT; slot += 3)
        slot_set_add(&moving, slot);
    link_t links[60];
    uint64_t requests[COUNT_OF(links)];
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        links[i] = new_link(1);
        assert_int_equal(RIG_ASK(&shards[0], LINK_CREATE, &links[i], NULL), ST_OK);
        requests[i] = rig_last_request();
    }
    move_all_the_way();
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        exchange_t create = EXCHANGE(LINK_CREATE, &links[i], NULL);
        assert_int_equal(rig_repeat(target, &create, requests[i]), ST_OK);
        assert_int_equal(rig_ask(target, &create), ST_ALIAS_TAKEN);
    }
}

static void a_shard_takes_no_slots_whose_records_it_never_got(void **state) {
    (void)state;
    cluster_t cluster = begin_move();
    tell(target);
    assert_int_equal(slot_move_end(&host, &cluster.move, true), ST_OK);
    assert_int_equal(RIG_ASK(target, LINK_RESOLVE, &model[0].link.name, NULL), ST_MOVED);
}

static void slot_batch_is_refused_when_malformed_out_of_order_or_of_other_slots(void **state) {
    (void)state;
    move_t move = move_until(MOVE_BEGUN);
    change_t foreign = {.slot = FEW_SLOTS};
    slot_batch_delivery_t bad[] = {
        {move.id, 3, SLICE("")},
        {move.id, 2, SLICE("\xC1")},
        {move.id, 2, ENCODE(unit_arena(), change_list, (&(change_list_t){&foreign, 1}))}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(RIG_ASK(target, SLOT_BATCH_TAKE, &bad[i], NULL), ST_BAD_MESSAGE);
}

static void a_shard_is_forgotten_only_once_it_is_drained(void **state) {
    (void)state;
    move_t move = move_until(MOVE_COMPLETE);
    member_name_t leaving = {id_of(target)};
    assert_int_equal(RIG_ASK(&directory, SHARD_DRAIN, &leaving, NULL), ST_OK);
    assert_int_equal(RIG_ASK(&directory, SHARD_DRAIN, &(member_name_t){id_of(source)}, NULL),
                     ST_LAST_SHARD);
    assert_int_equal(RIG_ASK(&directory, SHARD_RETIRE, &leaving, NULL), ST_CHANGED);
    assert_int_equal(slot_move_end(&host, &move, true), ST_OK);
    assert_int_equal(RIG_ASK(&directory, SHARD_RETIRE, &leaving, NULL), ST_CHANGED);
    move_all_the_way();
    assert_int_equal(RIG_ASK(&directory, SHARD_RETIRE, &leaving, NULL), ST_OK);
    assert_holds_the_model(target, source);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_new, close_all)
    const struct CMUnitTest tests[] = {
        TEST(writes_between_any_two_messages_arrive_and_the_source_cleans_up),
        TEST(slots_come_back_only_once_the_old_copy_is_gone),
        TEST(a_crash_at_any_message_ends_in_a_switch_or_a_rollback),
        TEST(a_fence_outlasts_a_restart_and_holds_within_its_own_group),
        TEST(messages_of_a_move_that_is_over_change_nothing),
        TEST(a_retry_that_follows_its_slot_gets_the_first_answer),
        TEST(a_shard_takes_no_slots_whose_records_it_never_got),
        TEST(slot_batch_is_refused_when_malformed_out_of_order_or_of_other_slots),
        TEST(a_shard_is_forgotten_only_once_it_is_drained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
