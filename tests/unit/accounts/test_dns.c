/* Every look-up here goes to a dnsmasq that the test started on loopback. */
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gateway/service/dns.h"
#include "proto/base/clock.h"
#include "support/programs.h"
#include "support/table_rows.h"
#include "support/threads.h"

typedef struct {
    program_t program;
    unsigned port;
    const char *address;
} server_t;

typedef struct {
    pthread_t thread;
    const char *resolver;
    slice_t name;
    arena_t arena;
    text_list_t records;
    status_t status;
    problem_t problem;
} lookup_t;

static server_t knowing, refusing, failing, frozen;

static unsigned free_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t len = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(probe, (struct sockaddr *)&address, len), 0);
    assert_int_equal(getsockname(probe, (struct sockaddr *)&address, &len), 0);
    close(probe);
    return ntohs(address.sin_port);
}

/* `options` has spaces between. The first line of the log says whether it has got its port. */
static server_t server_start(const char *options) {
    char line[256] = "";
    for (int attempt = 0; attempt < 5; attempt++) {
        unsigned port = free_port();
        slice_t command = arena_printf(unit_arena(),
                                       "/usr/sbin/dnsmasq --no-daemon --conf-file=/dev/null "
                                       "--no-resolv --no-hosts --bind-interfaces "
                                       "--listen-address=127.0.0.1 --port=%u %s",
                                       port, options);
        const char *arguments[32] = {0};
        for (size_t i = 0; command.len && i + 1 < COUNT_OF(arguments); i++)
            arguments[i] = arena_string(unit_arena(), slice_cut(&command, ' '));
        program_t program = program_start(arguments, STDERR_FILENO);
        while (fgets(line, sizeof line, program.output))
            if (strstr(line, "started"))
                return (server_t){program, port,
                                  arena_printf(unit_arena(), "127.0.0.1:%u", port).ptr};
        program_kill(&program);
    }
    fail_msg("dnsmasq did not start, or is not installed: %s", line);
    abort();
}

static int set_up(void **state) {
    (void)state;
    knowing = server_start(
        arena_printf(unit_arena(),
                     "--local=/test/ --txt-record=one.test,token --txt-record=two.test,first,half "
                     "--txt-record=two.test,second --cname=alias.test,step.test "
                     "--cname=step.test,one.test --host-record=host.test,192.0.2.1 "
                     "--cname=to-host.test,host.test --txt-record=long.test,%s",
                     repeated("", "x", 900).ptr)
            .ptr);
    refusing = server_start("");
    /* It expects signatures, which `knowing` does not have. */
    failing = server_start(arena_printf(unit_arena(),
                                        "--server=127.0.0.1#%u --dnssec --trust-anchor=.,1,8,2,%s",
                                        knowing.port, repeated("", "0", 64).ptr)
                               .ptr);
    frozen = server_start("");
    assert_int_equal(kill(frozen.program.pid, SIGSTOP), 0);
    assert_int_equal(waitpid(frozen.program.pid, NULL, WUNTRACED), frozen.program.pid);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    server_t *servers[] = {&failing, &knowing, &refusing, &frozen};
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        program_kill(&servers[i]->program);
    return 0;
}

static void *look_up(void *context) {
    lookup_t *lookup = context;
    /* An empty setting would mean the system's resolver. */
    INVARIANT(lookup->resolver && lookup->resolver[0]);
    lookup->status = dns_find_txt(lookup->resolver, SLICE("tenant"), lookup->name, &lookup->arena,
                                  &lookup->records, &lookup->problem);
    return NULL;
}

/* On a worker's stack. */
static lookup_t looked_up(const char *resolver, slice_t name) {
    lookup_t lookup = {.resolver = resolver, .name = name, .arena = *unit_arena()};
    unit_thread_join(unit_thread_start(look_up, &lookup));
    *unit_arena() = lookup.arena;
    return lookup;
}

static text_list_t records_of(const char *resolver, const char *name) {
    lookup_t lookup = looked_up(resolver, slice_of(name));
    if (lookup.status != ST_OK)
        fail_msg("%s", lookup.problem.detail);
    return lookup.records;
}

static void expect_only(const char *resolver, const char *name, const char *record) {
    text_list_t records = records_of(resolver, name);
    assert_int_equal(records.count, 1);
    assert_slice_equal(records.items[0], record);
}

static const char *both(const server_t *first, const server_t *second) {
    return arena_printf(unit_arena(), "%s, %s", first->address, second->address).ptr;
}

static void the_resolver_setting_takes_addresses_only(void **state) {
    (void)state;
    problem_t problem;
    const char *good[] = {"", "192.0.2.53", "192.0.2.53:5353, 2001:db8::53,[2001:db8::53]:53"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_int_equal(dns_check_resolver(good[i], &problem), ST_OK);
    const char *bad[] = {"dns.example", "192.0.2.53:99999", " ", ",",
                         repeated("::1", ",::1", 8).ptr};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(slice_of(bad[i]), dns_check_resolver(bad[i], &problem), ST_BAD_REQUEST,
                       &problem, "--dns-resolver");
}

static void the_strings_of_a_record_are_joined_and_records_are_not(void **state) {
    (void)state;
    expect_only(knowing.address, "One.test.", "token");
    text_list_t records = records_of(knowing.address, "two.test");
    assert_int_equal(records.count, 2);
    size_t first = slice_is(records.items[0], "second");
    assert_slice_equal(records.items[first], "firsthalf");
    assert_slice_equal(records.items[1 - first], "second");
}

static void an_answer_too_long_for_udp_arrives_whole(void **state) {
    (void)state;
    expect_only(knowing.address, "long.test", repeated("", "x", 900).ptr);
}

static void a_chain_of_cnames_is_followed(void **state) {
    (void)state;
    expect_only(knowing.address, "alias.test", "token");
}

static void no_record_is_not_a_failure(void **state) {
    (void)state;
    assert_int_equal(records_of(knowing.address, "missing.test").count, 0);
    assert_int_equal(records_of(knowing.address, "host.test").count, 0);
    assert_int_equal(records_of(knowing.address, "to-host.test").count, 0);
    assert_int_equal(records_of(refusing.address, "one.test").count, 0);
    assert_int_equal(records_of(both(&refusing, &refusing), "one.test").count, 0);
}

static void no_search_domain_is_added(void **state) {
    (void)state;
    assert_int_equal(setenv("LOCALDOMAIN", "test", 1), 0);
    assert_int_equal(records_of(knowing.address, "one").count, 0);
    assert_int_equal(unsetenv("LOCALDOMAIN"), 0);
}

static void a_server_failure_is_not_taken_for_no_record(void **state) {
    (void)state;
    lookup_t lookup = looked_up(failing.address, SLICE("one.test"));
    expect_refusal(lookup.name, lookup.status, ST_UNAVAILABLE, &lookup.problem, "SERVFAIL");
}

static void the_next_resolver_is_asked_when_one_fails(void **state) {
    (void)state;
    expect_only(both(&refusing, &knowing), "one.test", "token");
    expect_only(both(&failing, &knowing), "one.test", "token");
    expect_only(both(&frozen, &knowing), "one.test", "token");
}

static void what_is_no_name_is_refused(void **state) {
    (void)state;
    const slice_t names[] = {{0},
                             SLICE("one.test\0.other"),
                             SLICE("\\one.test"),
                             SLICE("one..test"),
                             repeated("a.", "b", 64),
                             repeated("", "a.", 128)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        lookup_t lookup = looked_up(knowing.address, names[i]);
        expect_refusal(names[i], lookup.status, ST_BAD_REQUEST, &lookup.problem, "253");
    }
}

static void a_silent_resolver_holds_six_callers_of_a_tenant_until_they_time_out(void **state) {
    (void)state;
    lookup_t lookups[12];
    for (size_t i = 0; i < COUNT_OF(lookups); i++) {
        lookups[i] = (lookup_t){.resolver = frozen.address, .name = SLICE("one.test")};
        lookups[i].thread = unit_thread_start(look_up, &lookups[i]);
    }
    size_t busy = 0;
    for (lookup_t *lookup = lookups; lookup < lookups + COUNT_OF(lookups); lookup++) {
        unit_thread_join(lookup->thread);
        arena_free(&lookup->arena);
        if (lookup->status == ST_BUSY)
            busy++;
        else
            expect_refusal(lookup->name, lookup->status, ST_UNAVAILABLE, &lookup->problem,
                           "did not answer in time");
    }
    assert_int_equal(busy, COUNT_OF(lookups) - 6);
    expect_only(knowing.address, "one.test", "token");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_resolver_setting_takes_addresses_only),
        cmocka_unit_test(the_strings_of_a_record_are_joined_and_records_are_not),
        cmocka_unit_test(an_answer_too_long_for_udp_arrives_whole),
        cmocka_unit_test(a_chain_of_cnames_is_followed),
        cmocka_unit_test(no_record_is_not_a_failure),
        cmocka_unit_test(no_search_domain_is_added),
        cmocka_unit_test(a_server_failure_is_not_taken_for_no_record),
        cmocka_unit_test(the_next_resolver_is_asked_when_one_fails),
        cmocka_unit_test(what_is_no_name_is_refused),
        cmocka_unit_test(a_silent_resolver_holds_six_callers_of_a_tenant_until_they_time_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
