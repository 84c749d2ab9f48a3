#include <stdatomic.h>

#include "gateway/state/limits/permits.h"
#include "proto/base/clock.h"
#include "support/threads.h"
#include "support/unit.h"

typedef struct {
    queue_item_t item;
    permit_claim_t claim;
} waiter_t;

static permits_t permits;
static mailbox_t *mailbox;

static size_t take_all(const char *party, permit_claim_t *claims) {
    size_t count = 0;
    while (permits_try(&permits, &claims[count], slice_of(party)))
        count++;
    return count;
}

static void give_all_back(permit_claim_t *claims, size_t count) {
    for (size_t i = 0; i < count; i++)
        permit_give_back(&claims[i]);
}

static permit_outcome_t enqueue(waiter_t *waiter, const char *party) {
    waiter->claim = (permit_claim_t){mailbox, .letter = waiter};
    return permits_queue(&permits, &waiter->claim, slice_of(party));
}

/* The one waiter that has got a permit since the last call, or NULL. */
static waiter_t *granted(void) {
    queue_t letters = {0};
    mailbox_take(mailbox, &letters);
    waiter_t *waiter = queue_pop(&letters);
    assert_null(letters.first);
    return waiter;
}

static void greedy_parties_leave_room_for_the_next(void **state) {
    (void)state;
    static permit_claim_t claims[3][100];
    const char *parties[] = {"a", "b", "c"};
    const size_t expected[] = {75, 19, 5};
    permits_init(&permits, (permit_limits_t){.count = 100});
    assert_true(permits_are_plentiful(&permits));
    for (size_t i = 0; i < COUNT_OF(parties); i++)
        assert_int_equal(take_all(parties[i], claims[i]), expected[i]);
    assert_false(permits_are_plentiful(&permits));
    for (size_t i = 0; i < COUNT_OF(parties); i++)
        give_all_back(claims[i], expected[i]);
    assert_int_equal(permits.taken, 0);
}

static void parties_take_turns_and_each_is_served_in_order(void **state) {
    (void)state;
    waiter_t waiters[6];
    const char *parties[] = {"a", "a", "a", "a", "b", "c"};
    const size_t order[] = {0, 1, 4, 5, 3};
    permits_init(&permits, (permit_limits_t){.count = 1});
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        assert_int_equal(enqueue(&waiters[i], parties[i]), i ? PERMIT_QUEUED : PERMIT_TAKEN);
    assert_true(permit_withdraw(&waiters[2].claim));
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_false(permit_withdraw(&waiters[order[i]].claim));
        permit_give_back(&waiters[order[i]].claim);
        assert_ptr_equal(granted(), i + 1 < COUNT_OF(order) ? &waiters[order[i + 1]] : NULL);
    }
}

static void a_party_at_its_own_limits_holds_up_no_other(void **state) {
    (void)state;
    waiter_t first, second, third, other;
    permits_init(&permits, (permit_limits_t){SIZE_MAX, .most_each = 1, .most_queued_each = 1});
    assert_int_equal(enqueue(&first, "a"), PERMIT_TAKEN);
    assert_int_equal(enqueue(&second, "a"), PERMIT_QUEUED);
    assert_int_equal(enqueue(&third, "a"), PERMIT_REFUSED);
    assert_false(permits_await(&permits, &third.claim, SLICE("a"), HOUR_MS));
    assert_int_equal(enqueue(&other, "b"), PERMIT_TAKEN);
    permit_give_back(&other.claim);
    assert_null(granted());
    permit_give_back(&first.claim);
    assert_ptr_equal(granted(), &second);
    assert_false(permits_await(&permits, &(permit_claim_t){0}, SLICE("a"), 20));
    permit_give_back(&second.claim);
    assert_int_equal(permits.taken, 0);
}

static atomic_int inside, faults;

static void *pass_often(void *party) {
    for (int i = 0; i < 2000; i++) {
        permit_claim_t claim = {0};
        if (!permits_await(&permits, &claim, slice_of(party), HOUR_MS)) {
            faults++;
            continue;
        }
        faults += ++inside > 2;
        inside--;
        permit_give_back(&claim);
    }
    return NULL;
}

static void threads_all_get_through_and_never_too_many_at_once(void **state) {
    (void)state;
    static char parties[][2] = {"a", "b", "c"};
    pthread_t threads[8];
    permits_init(&permits, (permit_limits_t){.count = 2});
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = unit_thread_start(pass_often, parties[i % COUNT_OF(parties)]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        unit_thread_join(threads[i]);
    assert_int_equal(faults, 0);
    assert_int_equal(permits.taken, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_parties_leave_room_for_the_next),
        cmocka_unit_test(parties_take_turns_and_each_is_served_in_order),
        cmocka_unit_test(a_party_at_its_own_limits_holds_up_no_other),
        cmocka_unit_test(threads_all_get_through_and_never_too_many_at_once),
    };
    mailbox = mailbox_new();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mailbox_destroy(&mailbox);
    return failures;
}
