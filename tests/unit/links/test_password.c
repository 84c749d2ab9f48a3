#include "gateway/state/passwords.h"
#include "support/table_rows.h"
#include "support/threads.h"

#define PARTY SLICE("one")

static slice_t hash_of(slice_t password) {
    slice_t hash;
    problem_t problem;
    assert_int_equal(password_hash(unit_arena(), PARTY, password, &hash, &problem), ST_OK);
    return hash;
}

static bool opens(slice_t password, slice_t hash) {
    bool matches;
    problem_t problem;
    assert_int_equal(password_verify(PARTY, password, hash, &matches, &problem), ST_OK);
    return matches;
}

static void only_the_very_password_matches_its_salted_hash(void **state) {
    (void)state;
    slice_t hash = hash_of(SLICE("open sesame"));
    assert_true(slice_starts_with(hash, SLICE("$argon2id$v=19$m=19456,t=2,p=1$")));
    assert_false(slice_equal(hash, hash_of(SLICE("open sesame"))));
    assert_true(opens(SLICE("open sesame"), hash));
    assert_false(opens(SLICE("Open sesame"), hash));
    assert_false(opens(SLICE("open sesame "), hash));
    assert_false(opens(SLICE("open sesame\0x"), hash));
    assert_false(opens(hash, hash));
}

static void an_accent_matches_however_it_was_typed(void **state) {
    (void)state;
    assert_true(opens(SLICE("cafe\xcc\x81"), hash_of(SLICE("caf\xc3\xa9"))));
    slice_t longest = hash_of(repeated("", "e\xcc\x81", PASSWORD_MAX_BYTES / 2));
    assert_true(opens(repeated("", "\xc3\xa9", PASSWORD_MAX_BYTES / 2), longest));
}

static void what_cannot_be_a_password_is_refused_and_matches_nothing(void **state) {
    (void)state;
    slice_t longest = hash_of(repeated("", "a", PASSWORD_MAX_BYTES));
    const slice_t texts[] = {
        {0}, SLICE("\xff"), repeated("", "a", PASSWORD_MAX_BYTES + 1), repeated("", "a", 100000)};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        slice_t hash;
        problem_t problem;
        status_t status = password_hash(unit_arena(), PARTY, texts[i], &hash, &problem);
        expect_refusal(texts[i], status, ST_INVALID_FIELD, &problem, "1 to 1024 bytes");
        assert_string_equal(problem.field, "password");
        assert_false(opens(texts[i], longest));
    }
}

#define SALT_AND_TAG "$c2FsdHNhbHRzYWx0c2FsdA$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

static void a_damaged_or_costly_hash_is_not_run(void **state) {
    (void)state;
    assert_false(opens(SLICE("x"), SLICE("$argon2id$v=19$m=64,t=1,p=1" SALT_AND_TAG)));
    const slice_t hashes[] = {
        {0},
        SLICE("x"),
        SLICE("$argon2id$v=19$m=65537,t=1,p=1" SALT_AND_TAG),
        SLICE("$argon2id$v=19$m=64,t=9,p=1" SALT_AND_TAG),
        SLICE("$argon2id$v=19$m=640,t=1,p=9" SALT_AND_TAG),
        SLICE("$argon2id$v=19$m=0,t=0,p=0" SALT_AND_TAG),
        SLICE("$argon2i$v=19$m=64,t=1,p=1" SALT_AND_TAG),
        SLICE("$argon2id$v=19$m=64,t=1,p=1$c2FsdHNhbHRzYWx0c2FsdA"),
        SLICE("$argon2id$v=19$m=64,t=1,p=1" SALT_AND_TAG "\0"),
        repeated("$argon2id$v=19$m=64,t=1,p=1" SALT_AND_TAG, "A", 200),
    };
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        bool matches = true;
        problem_t problem;
        status_t status = password_verify(PARTY, SLICE("x"), hashes[i], &matches, &problem);
        expect_refusal(hashes[i], status, ST_CORRUPT, &problem, "set the password again");
        assert_false(matches);
    }
}

typedef struct {
    pthread_t thread;
    pthread_barrier_t *start;
    slice_t hash;
    status_t status;
    bool matches;
} attempt_t;

static void *hash_and_verify(void *context) {
    attempt_t *attempt = context;
    arena_t arena = {0};
    problem_t problem;
    if (password_hash(&arena, PARTY, SLICE("x"), &attempt->hash, &problem) == ST_OK)
        password_verify(PARTY, SLICE("x"), attempt->hash, &attempt->matches, &problem);
    arena_free(&arena);
    return NULL;
}

static void hashing_and_verifying_fit_the_stack_of_a_worker(void **state) {
    (void)state;
    attempt_t attempt = {0};
    unit_thread_join(unit_thread_start(hash_and_verify, &attempt));
    assert_true(attempt.matches);
}

static void *verify_with_the_others(void *context) {
    attempt_t *attempt = context;
    problem_t problem;
    pthread_barrier_wait(attempt->start);
    attempt->status =
        password_verify(PARTY, SLICE("x"), attempt->hash, &attempt->matches, &problem);
    return NULL;
}

static void many_checks_at_once_all_get_their_turn(void **state) {
    (void)state;
    attempt_t attempts[40];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, COUNT_OF(attempts));
    slice_t hash = hash_of(SLICE("x"));
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        attempts[i] = (attempt_t){.start = &start, .hash = hash};
        attempts[i].thread = unit_thread_start(verify_with_the_others, &attempts[i]);
    }
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        unit_thread_join(attempts[i].thread);
        assert_int_equal(attempts[i].status, ST_OK);
        assert_true(attempts[i].matches);
    }
    pthread_barrier_destroy(&start);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_very_password_matches_its_salted_hash),
        cmocka_unit_test(an_accent_matches_however_it_was_typed),
        cmocka_unit_test(what_cannot_be_a_password_is_refused_and_matches_nothing),
        cmocka_unit_test(a_damaged_or_costly_hash_is_not_run),
        cmocka_unit_test(hashing_and_verifying_fit_the_stack_of_a_worker),
        cmocka_unit_test(many_checks_at_once_all_get_their_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
