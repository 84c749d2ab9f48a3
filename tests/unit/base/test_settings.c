#include "support/unit.h"

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/config/settings.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static settings_t settings;
static problem_t problem;

static status_t load(unsigned roles, char **flags, char **environment) {
    return settings_load(&settings, unit_arena(), roles, flags, environment, &problem);
}

static char *config_file(const char *content) {
    const char *path = path_join(unit_arena(), unit_directory(), "shortwire.conf");
    assert_int_equal(file_replace(path, slice_of(content), &problem), ST_OK);
    return (char *)path;
}

static void a_flag_beats_a_variable_which_beats_the_file(void **state) {
    (void)state;
    char *path = config_file("# comment\r\ncache-mb = 1\r\n\r\nworkers=11\nGUESTS = \"on\"\n");
    assert_int_equal(load(FOR_ALL, WORDS("--config", path, "--cache-mb=3"),
                          WORDS("SHORTWIRE_CACHE_MB=2", "SHORTWIRE_WORKERS=12")),
                     ST_OK);
    assert_int_equal(settings.cache_mb, 3);
    assert_int_equal(settings.workers, 12);
    assert_string_equal(settings.guests, "on");
    assert_string_equal(settings.data, "./data");
}

static void mistakes_in_settings_are_named(void **state) {
    (void)state;
    const struct {
        char **flags;
        const char *detail;
    } cases[] = {
        {WORDS("--lisen", "x"), "unknown flag --lisen; did you mean --listen?"},
        {WORDS("--cache-mb", "-1"), "--cache-mb must be a whole number from 0"},
        {WORDS("--guests", "maybe"), "must be one of on|off|local"},
        {WORDS("--data"), "--data needs a value"},
        {WORDS("--data", "--listen"), "--data needs a value"},
        {WORDS("--join", "tcp://127.0.0.1:1"), "does not apply"},
        {WORDS("stray"), "unexpected argument"},
        {WORDS("--config", config_file("\nworkerz = 4")),
         "line 2: unknown setting workerz; did you mean workers?"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load(FOR_ALL, cases[i].flags, WORDS("A=b")), ST_BAD_REQUEST);
        assert_non_null(strstr(problem.detail, cases[i].detail));
    }
}

static void one_file_serves_every_role(void **state) {
    (void)state;
    char *path = config_file("listen = 127.0.0.1:1\nsweep_after_s = 5\n");
    assert_int_equal(load(FOR_SHARD, WORDS("--config", path), WORDS("SHORTWIRE_KEY=x")), ST_OK);
    assert_int_equal(settings.sweep_after_s, 5);
}

static void text_cannot_forge_a_log_line(void **state) {
    (void)state;
    buffer_t out = {0};
    log_escape(&out, SLICE("a\"\n\x1b[2J\xC2\x9B\xff \xC3\xA9"));
    assert_slice_equal(buffer_slice(&out), "a\\\"\\x0a\\x1b[2J\\xc2\\x9b\\xff \xC3\xA9");
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_beats_a_variable_which_beats_the_file),
        cmocka_unit_test(mistakes_in_settings_are_named),
        cmocka_unit_test(one_file_serves_every_role),
        cmocka_unit_test(text_cannot_forge_a_log_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
