#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/model/url/url.h"
#include "proto/screening/lists/lists.h"
#include "support/unit.h"

enum { TIMEOUT_MS = 20000, POLL_MS = 10 };

static const char *directory;
static settings_t settings;
static metrics_t *metrics;
static lists_t *lists;
static problem_t problem;

static int set_up(void **state) {
    (void)state;
    directory = unit_directory();
    settings = settings_defaults();
    metrics = metrics_new(ROLE_GATEWAY);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    lists_stop(&lists);
    metrics_destroy(&metrics);
    return 0;
}

static const char *path_of(const char *name) {
    return path_join(unit_arena(), directory, name);
}

static void write_bytes(const char *name, slice_t content) {
    FILE *file = fopen(path_of("draft"), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(content.ptr, 1, content.len, file), content.len);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(rename(path_of("draft"), path_of(name)), 0);
}

/* `setting` is a file's name, perhaps with a score. */
static void give(setting_texts_t *flag, const char *setting, const char *content) {
    slice_t rest = slice_of(setting);
    if (content)
        write_bytes(arena_string(unit_arena(), slice_cut(&rest, '=')), slice_of(content));
    flag->items[flag->count++] = path_of(setting);
}

static void start(void) {
    lists_stop(&lists);
    lists = lists_start(&settings, POLL_MS, metrics, &problem);
    if (!lists)
        fail_msg("%s", problem.detail);
}

static void start_with_feed(const char *content) {
    settings = settings_defaults();
    give(&settings.feed, "feed", content);
    start();
}

static slice_t normalised(const char *typed) {
    slice_t url;
    url_policy_t policy = {.app_schemes = SLICE("ftp,app")};
    if (url_normalise(unit_arena(), slice_of(typed), &policy, &url, &problem) != ST_OK)
        fail_msg("%s: %s", typed, problem.detail);
    return url;
}

/* As "name=score name=score". */
static const char *findings(const char *typed) {
    listed_list_t found = lists_match(lists, unit_arena(), normalised(typed));
    const char *text = "";
    for (size_t i = 0; i < found.count; i++)
        text = arena_printf(unit_arena(), "%s%s%.*s=%d", text, i ? " " : "",
                            SLICE_ARG(found.items[i].feed), (int)found.items[i].score)
                   .ptr;
    return text;
}

/* `urls` has spaces between. */
static void expect(bool is_listed, const char *urls) {
    for (slice_t rest = slice_of(urls); rest.len;) {
        const char *url = arena_string(unit_arena(), slice_cut(&rest, ' '));
        if ((findings(url)[0] != '\0') != is_listed)
            fail_msg("%s is %s", url, is_listed ? "not listed" : "listed");
    }
}

static void await_metric(metric_t metric, int64_t value) {
    int64_t until_ms = clock_steady_ms() + TIMEOUT_MS;
    while (metric_value(metrics, metric) != value && clock_steady_ms() < until_ms)
        clock_sleep_ms(5);
    assert_int_equal(metric_value(metrics, metric), value);
}

static void nothing_configured_lists_nothing(void **state) {
    (void)state;
    start();
    assert_true(lists_are_empty(lists));
    expect(false, "https://example.com/");
    assert_false(lists_allow(lists, unit_arena(), SLICE("https://example.com/")));
}

static void no_spelling_of_a_host_gets_past_a_list(void **state) {
    (void)state;
    start_with_feed("Evil.Example.\nbücher.example\nxn--caf-dma.example\n*.wild.example\n"
                    "192.0.2.1\n0xc0.0.2.2\n::ffff:192.0.2.3\n2001:DB8:0::1\n[2001:db8::2]\n");
    assert_false(lists_are_empty(lists));
    expect(true,
           "http://evil.example https://EVIL.example.:8443/x?y#z a.b.evil.example "
           "http://%65vil.example http://evil。example ftp://evil.example/ app://evil.example "
           "http://xn--bcher-kva.example http://www.BÜCHER.example http://café.example "
           "wild.example a.wild.example http://3221225985 http://0300.0.2.1 "
           "http://192.0.513 http://[::ffff:192.0.2.1] http://[::FFFF:c000:201] "
           "http://[64:ff9b::c000:201] 192.0.2.2 192.0.2.3 http://[2001:db8::0:1] "
           "http://[2001:db8::2]:81");
    expect(false, "notevil.example evil.example.org http://example good.example/evil.example "
                  "192.0.2.10 http://[2001:db8::3] tel:+15550100 app:evil.example");
}

static void a_url_covers_itself_and_no_more(void **state) {
    (void)state;
    start_with_feed("http://files.example/a/b%20c.exe\nhttps://sites.example/u/mallory/\n"
                    "http://whole.example\nhttp://192.0.2.7:8080/bin.sh\nbare.example/Page#top\n"
                    "https://bank.example@disguise.example/login\nhttp://wide.example/é\n");
    expect(true, "https://FILES.example.:443/a/b%20c.exe?x=1#y files.example/%61/./z/../b%20c.exe "
                 "files.example//a/z/%2e%2E/b%20c%2Eexe sites.example/u/mallory "
                 "sites.example/u/mallory/x/y?z whole.example/any whole.example:81/any "
                 "https://[::ffff:192.0.2.7]:8080/bin.sh bare.example/Page disguise.example/login "
                 "wide.example/%c3%a9");
    expect(false, "files.example files.example/a/ files.example/a/b%20c.exe2 "
                  "files.example/a/b%20c.exe/x files.example:81/a/b%20c.exe sites.example/u/ "
                  "sites.example/u/mallory2 sites.example/u/mallory/../bob sub.whole.example "
                  "192.0.2.7/bin.sh bare.example/page bank.example disguise.example "
                  "mailto:a@files.example");
}

static void a_query_is_found_among_further_parameters(void **state) {
    (void)state;
    start_with_feed("https://drive.example/uc?export=download&id=7\n"
                    "https://drive.example/uc?a=1&b=2&c=3\nhttps://blog.example/?p=a+b\n");
    expect(true, "drive.example/uc?export=download&id=7 drive.example/uc?id=%37&export=download "
                 "drive.example/uc?a=1&b=2&id=7&id=7&f=1&export=download&z "
                 "drive.example/uc?c=3&bb&b=2&&a=1 blog.example?p=a%20b");
    expect(false, "drive.example/uc drive.example/uc?export=download drive.example/uc?id=7 "
                  "drive.example/uc?export=download&id=77 drive.example/uc?a=1&c=3 "
                  "drive.example/uc?export=download%26id=7 blog.example blog.example/x?p=a+b");
}

static void mail_is_matched_by_every_recipient(void **state) {
    (void)state;
    give(&settings.allow_list, "allow", "good.example\n");
    give(&settings.feed, "feed", "evil.example\n");
    start();
    expect(true, "mailto:a@EVIL.example. mailto:a%40mx.evil.example?subject=x "
                 "mailto:a@good.example,b@evil.example mailto:a@good.example?BCC=b@evil.example "
                 "mailto:B%20%3Cb@evil.example%3E;a@good.example");
    expect(false, "mailto:evil.example@other.example mailto:a@other.example?body=b@evil.example");
    assert_true(lists_allow(lists, unit_arena(), SLICE("mailto:a@good.example")));
    assert_false(lists_allow(lists, unit_arena(), SLICE("mailto:a@good.example,b@x.example")));
}

static void list_formats_are_recognised(void **state) {
    (void)state;
    start_with_feed("\xEF\xBB\xBF"
                    "a.example\r\n\r\n# b.example\r\n; x\r\n  c.example # why\r\ncom\r\n"
                    "192.0.2.0/24\r\nme@mail.example\r\nd.example#why\r\ne.example");
    expect(true, "a.example c.example d.example e.example");
    expect(false, "b.example example.com 192.0.2.0/24 mail.example");

    start_with_feed("127.0.0.1 localhost localhost.localdomain\n255.255.255.255 broadcasthost\n"
                    "::1 ip6-localhost\nfe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n"
                    "0.0.0.0\ta.example  b.example # c.example\n:: d.example\n");
    expect(true, "a.example b.example d.example");
    expect(false, "localhost:80 127.0.0.1 0.0.0.0 http://localhost.localdomain c.example");
    assert_int_equal(metric_value(metrics, METRIC_LIST_ENTRIES), 3);

    const char *headers[] = {"", "####\r\n# A dump, of recent URLs #\r\n#\r\n# id,dateadded,url,"
                                 "url_status,last_online,threat,tags,urlhaus_link,reporter\r\n"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        start_with_feed(arena_printf(unit_arena(), "%s%s", headers[i],
                                     "\"1\",\"2026-01-02 03:04:05\",\"http://a.example/x,\"\"y\","
                                     "\"online\",\"\",\"malware_download\",\"elf,mips\","
                                     "\"https://urlhaus.example/url/1/\",\"someone\"\r\n"
                                     "\"2\",\"2026-01-02 03:04:05\",\"http://cut.example/\r\n")
                            .ptr);
        expect(true, "a.example/x,%22y");
        expect(false, "a.example/x urlhaus.example/url/1/ cut.example");
    }
    start_with_feed("phish_id,url,detail\n1,http://a.example/x,http://b.example/\n");
    expect(true, "a.example/x");
    expect(false, "b.example");
}

static void long_files_and_lines_are_read_in_pieces(void **state) {
    (void)state;
    buffer_t content = {0};
    buffer_printf(&content, "%200000s\n", "tail.example");
    for (int i = 0; i < 20000; i++)
        buffer_printf(&content, "h%d.example\n", i);
    buffer_add_byte(&content, '\0');
    start_with_feed(content.ptr);
    buffer_free(&content);
    assert_int_equal(metric_value(metrics, METRIC_LIST_ENTRIES), 20000);
    for (int i = 0; i < 20000; i++)
        expect(true, arena_printf(unit_arena(), "h%d.example", i).ptr);
    expect(false, "tail.example h20000.example");
}

static void deny_beats_allow_and_allow_beats_feeds(void **state) {
    (void)state;
    give(&settings.feed, "weak.txt=40", "all.example\nours.example\nbad.example\n");
    give(&settings.feed, "strong.txt=90", "all.example\nbad.example\n");
    give(&settings.deny_list, "deny1", "all.example\nno.ours.example\n*.zip\n");
    give(&settings.deny_list, "deny2", "all.example\n");
    give(&settings.allow_list, "allow", "ours.example\n");
    start();
    assert_string_equal(findings("all.example"), "deny-list=100 strong.txt=90 weak.txt=40");
    assert_string_equal(findings("no.ours.example"), "deny-list=100 weak.txt=40");
    assert_string_equal(findings("any.zip"), "deny-list=100");
    expect(false, "www.ours.example other.example");
    assert_true(lists_allow(lists, unit_arena(), SLICE("https://www.ours.example")));
    assert_false(lists_allow(lists, unit_arena(), SLICE("https://no.ours.example")));
    assert_false(lists_allow(lists, unit_arena(), SLICE("https://other.example")));

    settings.allow_only = "on";
    start();
    expect(false, "ours.example");
    assert_string_equal(findings("tel:+15550100"), "allow-list=100");
    assert_string_equal(findings("bad.example"), "allow-list=100 strong.txt=90 weak.txt=40");
}

static uint64_t digest_of(const char *setting, const char *content) {
    settings = settings_defaults();
    give(&settings.feed, setting, content);
    start();
    return lists_digest(lists);
}

static void the_digest_changes_only_when_the_lists_meaning_does(void **state) {
    (void)state;
    uint64_t digest = digest_of("f", "a.example\nb.example\n");
    assert_true(digest == digest_of("f=100", "# now\nB.example.\na.example\na.example\n"));
    assert_true(digest != digest_of("f", "a.example\nc.example\n"));
    assert_true(digest != digest_of("f=99", "a.example\nb.example\n"));
    assert_true(digest != digest_of("g", "a.example\nb.example\n"));
}

static void expect_refusal(const char *words) {
    assert_null(lists_start(&settings, POLL_MS, metrics, &problem));
    if (!strstr(problem.detail, words))
        fail_msg("%s", problem.detail);
    settings = settings_defaults();
}

static void a_start_names_what_is_wrong_with_a_list(void **state) {
    (void)state;
    assert_int_equal(mkfifo(path_of("pipe"), 0600), 0);
    const char *feeds[][3] = {
        {"missing", NULL, "missing cannot be used: No such file"},
        {"pipe", NULL, "not a regular file"},
        {"f", "# nothing\n", "no entries"},
        {"f", "a.example\n404\n<b>Not Found</b>\n", "such as line 2"},
        {"f=0", "a.example\n", "from 1 to 100"},
        {"f=101", "a.example\n", "from 1 to 100"},
        {"deny-list", "a.example\n", "Rename"},
        {arena_printf(unit_arena(), "%065d", 1).ptr, "a.example\n", "1 to 64 bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(feeds); i++) {
        give(&settings.feed, feeds[i][0], feeds[i][1]);
        expect_refusal(feeds[i][2]);
    }
    give(&settings.feed, "twice", "a.example\n");
    give(&settings.feed, "twice=5", NULL);
    expect_refusal("Rename");
    give(&settings.deny_list, "blank", "\n");
    expect_refusal(arena_printf(unit_arena(), "--deny-list %s ", path_of("blank")).ptr);
    settings.allow_only = "on";
    expect_refusal("--allow-list");
}

static void a_bad_feed_keeps_the_last_good_one(void **state) {
    (void)state;
    start_with_feed("old.example\n");
    uint64_t digest = lists_digest(lists);
    const slice_t damaged[] = {SLICE(""), SLICE("<html>\n<h1>502</h1>\n"),
                               SLICE("new.example\n\0\0\n"),
                               SLICE("new.example\nhttps://sites.example/")};
    for (size_t i = 0; i <= COUNT_OF(damaged); i++) {
        if (i < COUNT_OF(damaged))
            write_bytes("feed", damaged[i]);
        else {
            write_bytes("feed", SLICE("old.example\n"));
            await_metric(METRIC_LISTS_RELOADED, 1);
            assert_int_equal(unlink(path_of("feed")), 0);
        }
        await_metric(METRIC_LISTS_REFUSED, (int64_t)i + 1);
        assert_int_equal(metric_value(metrics, METRIC_LISTS_STALE), 1);
        expect(true, "old.example");
        expect(false, "new.example");
        assert_true(digest == lists_digest(lists));
    }
    write_bytes("feed", SLICE("new.example\n"));
    await_metric(METRIC_LISTS_RELOADED, 2);
    assert_int_equal(metric_value(metrics, METRIC_LISTS_STALE), 0);
    expect(false, "old.example");
    expect(true, "new.example");
    assert_true(digest != lists_digest(lists));
}

static void an_own_list_is_emptied_only_on_purpose(void **state) {
    (void)state;
    give(&settings.deny_list, "deny", "old.example\n");
    start();
    assert_int_equal(truncate(path_of("deny"), 0), 0);
    await_metric(METRIC_LISTS_REFUSED, 1);
    expect(true, "old.example");
    write_bytes("deny", SLICE("# none today"));
    await_metric(METRIC_LISTS_RELOADED, 1);
    expect(false, "old.example");
}

static void matching_sees_no_gap_during_a_reload(void **state) {
    (void)state;
    start_with_feed("kept.example\nold.example\n");
    write_bytes("feed", SLICE("new.example\nkept.example\n"));
    arena_t arena = {0};
    int64_t until_ms = clock_steady_ms() + TIMEOUT_MS;
    while (!metric_value(metrics, METRIC_LISTS_RELOADED) && clock_steady_ms() < until_ms) {
        assert_int_equal(lists_match(lists, &arena, SLICE("https://kept.example/")).count, 1);
        arena_reset(&arena);
    }
    arena_free(&arena);
    expect(true, "new.example");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    log_set_level("error");
    const struct CMUnitTest tests[] = {
        TEST(nothing_configured_lists_nothing),
        TEST(no_spelling_of_a_host_gets_past_a_list),
        TEST(a_url_covers_itself_and_no_more),
        TEST(a_query_is_found_among_further_parameters),
        TEST(mail_is_matched_by_every_recipient),
        TEST(list_formats_are_recognised),
        TEST(long_files_and_lines_are_read_in_pieces),
        TEST(deny_beats_allow_and_allow_beats_feeds),
        TEST(the_digest_changes_only_when_the_lists_meaning_does),
        TEST(a_start_names_what_is_wrong_with_a_list),
        TEST(a_bad_feed_keeps_the_last_good_one),
        TEST(an_own_list_is_emptied_only_on_purpose),
        TEST(matching_sees_no_gap_during_a_reload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
