#include "support/rig.h"

#include "actors/jobs/upgrades/survey.h"

static const version_status_t old_format = {.format = DEPLOYMENT_V1},
                              new_format = {.format = DEPLOYMENT_V2};

static version_report_t report_of(const cluster_t *cluster, uint64_t program,
                                  const version_status_t *status) {
    survey_t survey = survey_begin(unit_arena(), cluster, true);
    survey_add_actor(&survey, "the directory", DEPLOYMENT_V2,
                     cluster->upgrade.minimum ? &new_format : &old_format);
    survey_add_actor(&survey, "a shard", program, status);
    return survey_conclude(&survey);
}

static void the_minimum_rises_first_and_the_version_once_all_have_stored_it(void **state) {
    (void)state;
    cluster_t cluster = {0};
    version_report_t report = report_of(&cluster, DEPLOYMENT_V2, &old_format);
    assert_int_equal(report.upgrade.minimum, DEPLOYMENT_V2);
    assert_int_equal(report.deployment_version, 0);

    cluster.upgrade = report.upgrade;
    assert_int_equal(report_of(&cluster, DEPLOYMENT_V2, &old_format).deployment_version, 0);
    assert_int_equal(report_of(&cluster, 0, NULL).deployment_version, 0);
    report = report_of(&cluster, DEPLOYMENT_V2, &new_format);
    assert_int_equal(report.deployment_version, DEPLOYMENT_V2);
    assert_int_equal(report.upgrade.behind.count, 0);
}

static void whoever_is_old_silent_or_just_started_holds_it_back_and_is_named(void **state) {
    (void)state;
    older_sender_t gateway = {DEPLOYMENT_V1, SLICE("10.0.0.7"), true};
    const struct {
        uint64_t program;
        const version_status_t *status;
        const char *reason;
    } cases[] = {
        {DEPLOYMENT_V1, NULL, "a shard runs version 1"},
        {0, NULL, "a shard does not answer"},
        {DEPLOYMENT_V2, &(version_status_t){.has_just_started = true}, "just started"},
        {DEPLOYMENT_V2, &(version_status_t){.older_senders = {&gateway, 1}},
         "a gateway at 10.0.0.7 runs version 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cluster_t cluster = {0};
        problem_t problem;
        cluster.upgrade = report_of(&cluster, cases[i].program, cases[i].status).upgrade;
        assert_int_equal(cluster_minimum_program(&cluster), DEPLOYMENT_V1);
        assert_int_equal(cluster_require_version(&cluster, DEPLOYMENT_V1, &problem), ST_OK);
        assert_int_equal(cluster_require_version(&cluster, DEPLOYMENT_V2, &problem),
                         ST_UPGRADE_PENDING);
        assert_non_null(strstr(problem.detail, cases[i].reason));
    }
}

static void a_region_that_went_back_is_not_believed_for_what_its_record_says(void **state) {
    (void)state;
    cluster_t home = {0}, there = {.upgrade.supported = DEPLOYMENT_V2};
    for (uint64_t program = 0; program <= DEPLOYMENT_V2; program++) {
        survey_t survey = survey_begin(unit_arena(), &home, true);
        survey_add_region(&survey, 1, program, &there);
        assert_int_equal(survey_conclude(&survey).upgrade.minimum,
                         program == DEPLOYMENT_V2 ? DEPLOYMENT_V2 : 0);
    }
}

static status_t check(admission_t *admission, char sender, message_type_t type, int64_t now_ms) {
    const char id[REQUEST_ID_BYTES] = {sender, [REQUEST_ID_BYTES - 1] = 1};
    wire_request_t request = {.id = {id, sizeof id}, .type = type};
    return admission_check(admission, &request, now_ms, &(problem_t){0});
}

static void an_old_gateway_is_reported_and_later_refused_but_a_library_is_not(void **state) {
    (void)state;
    enum { GATEWAY = 1, LIBRARY = 2, LATE_GATEWAY = 3 };
    identity_t identity = {.role = ROLE_SHARD, .format = DEPLOYMENT_V1};
    admission_t *admission = admission_new(&identity, 0);
    problem_t problem;
    assert_int_equal(check(admission, GATEWAY, MSG_LINK_CHANGES, 0), ST_OK);
    assert_int_equal(check(admission, LIBRARY, MSG_LINK_GET, 0), ST_OK);
    assert_int_equal(admission_report(admission, unit_arena(), 1).older_senders.count, 1);
    assert_int_equal(
        admission_report(admission, unit_arena(), ADMISSION_SILENCE_MS).older_senders.count, 0);
    assert_int_equal(admission_require_version(admission, DEPLOYMENT_V2, unit_arena(), &problem),
                     ST_UPGRADE_PENDING);

    identity.format = DEPLOYMENT_V2;
    int64_t now_ms = ADMISSION_SILENCE_MS;
    assert_int_equal(admission_require_version(admission, DEPLOYMENT_V2, unit_arena(), &problem),
                     ST_OK);
    assert_int_equal(check(admission, GATEWAY, MSG_LINK_RESOLVE, now_ms), ST_REFUSED);
    assert_int_equal(check(admission, LIBRARY, MSG_LINK_GET, now_ms), ST_BUSY);
    assert_int_equal(check(admission, LATE_GATEWAY, MSG_LINK_RESOLVE, now_ms), ST_BUSY);
    assert_int_equal(check(admission, LATE_GATEWAY, MSG_LINK_CHANGES, now_ms), ST_REFUSED);
    now_ms += LONG_POLL_MS;
    assert_int_equal(check(admission, LATE_GATEWAY, MSG_LINK_RESOLVE, now_ms), ST_REFUSED);
    assert_int_equal(check(admission, LIBRARY, MSG_LINK_GET, now_ms), ST_OK);
    assert_int_equal(check(admission, LIBRARY, MSG_RANGE_LEASE, now_ms), ST_OK);
    admission_destroy(&admission);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_minimum_rises_first_and_the_version_once_all_have_stored_it),
        cmocka_unit_test(whoever_is_old_silent_or_just_started_holds_it_back_and_is_named),
        cmocka_unit_test(a_region_that_went_back_is_not_believed_for_what_its_record_says),
        cmocka_unit_test(an_old_gateway_is_reported_and_later_refused_but_a_library_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
