#include "support/rig.h"

#include "actors/directory/directory.h"

#define TENANT SLICE("default")

static rig_t rig;
static import_job_t reply;

static int open_new(void **state) {
    (void)state;
    rig = rig_of(&directory_actor);
    rig_open(&rig);
    assert_int_equal(identity_raise_format(rig.identity, DEPLOYMENT_V2, &(problem_t){0}), ST_OK);
    return 0;
}

static int close_all(void **state) {
    (void)state;
    rig_close(&rig);
    return 0;
}

static status_t report(const char *id, import_job_t job) {
    job.import_id = slice_of(id);
    job.runner = job.runner ? job.runner : 1;
    import_request_t request = {TENANT, .job = job};
    return RIG_ASK(&rig, IMPORT_REPORT, &request, &reply);
}

#define REPORT(id, ...) assert_int_equal(report(id, (import_job_t){__VA_ARGS__}), ST_OK)

static void stop(const char *id) {
    import_request_t request = {TENANT, .job.import_id = slice_of(id)};
    assert_int_equal(RIG_ASK(&rig, IMPORT_STOP, &request, &reply), ST_OK);
}

static import_job_list_t listed(void) {
    import_request_t request = {.tenant_id = TENANT};
    tenant_imports_t imports;
    assert_int_equal(RIG_ASK(&rig, IMPORT_LIST, &request, &imports), ST_OK);
    return imports.jobs;
}

static void a_silent_import_is_interrupted_until_it_is_heard_again(void **state) {
    (void)state;
    REPORT("a", .progress.created = 7);
    rig_open(&rig);
    rig.now_ms += IMPORT_SILENCE_MS;
    assert_int_equal(listed().items[0].state, IMPORT_RUNNING);
    rig.now_ms++;
    assert_int_equal(listed().items[0].state, IMPORT_INTERRUPTED);
    assert_int_equal(listed().items[0].progress.created, 7);
    stop("a");
    assert_int_equal(reply.state, IMPORT_INTERRUPTED);
    REPORT("a", .progress.created = 8);
    assert_true(reply.is_asked_to_stop);
    assert_int_equal(listed().items[0].state, IMPORT_RUNNING);
}

static void nothing_changes_an_import_that_has_ended(void **state) {
    (void)state;
    REPORT("a", .state = IMPORT_DONE, .progress.created = 9);
    rig.now_ms += SECOND_MS;
    REPORT("a", .progress.created = 3);
    stop("a");
    assert_int_equal(report("a", (import_job_t){.runner = 2}), ST_INVALID_FIELD);
    assert_int_equal(listed().items[0].state, IMPORT_DONE);
    assert_int_equal(listed().items[0].progress.created, 9);
}

static void an_upload_that_is_cut_off_after_a_stop_counts_as_stopped(void **state) {
    (void)state;
    REPORT("a", .state = IMPORT_RUNNING);
    stop("a");
    REPORT("a", .state = IMPORT_FAILED);
    assert_int_equal(listed().items[0].state, IMPORT_STOPPED);
}

static void the_list_is_bounded_and_keeps_what_is_running(void **state) {
    (void)state;
    REPORT("done", .state = IMPORT_DONE);
    REPORT("trial", .state = IMPORT_DONE, .is_dry_run = true);
    for (int i = 1; i <= IMPORT_JOBS_KEPT; i++) {
        REPORT(arena_printf(unit_arena(), "n%d", i).ptr, .state = IMPORT_RUNNING);
        assert_true(slice_is(listed().items[0].import_id, i < IMPORT_JOBS_KEPT ? "done" : "n1"));
    }
    assert_int_equal(report("more", (import_job_t){0}), ST_BUSY);
    assert_int_equal(listed().count, IMPORT_JOBS_KEPT);
    rig.now_ms += IMPORT_JOB_KEPT_MS;
    assert_int_equal(listed().count, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_new, close_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_silent_import_is_interrupted_until_it_is_heard_again),
        TEST(nothing_changes_an_import_that_has_ended),
        TEST(an_upload_that_is_cut_off_after_a_stop_counts_as_stopped),
        TEST(the_list_is_bounded_and_keeps_what_is_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
