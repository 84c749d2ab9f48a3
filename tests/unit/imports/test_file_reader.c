/* A file's reading is written as "line code destination [title] [date] [clicks]" for each link,
 * "line rejected: reason", and "refused: reason". */
#include "gateway/formats/reading/reader.h"
#include "support/unit.h"

#define A "https://example.com/a"
#define B "https://example.com/b"

static status_t write_down(void *out, entries_t entries) {
    for (const entry_t *each = entries.items; each < entries.items + entries.count; each++) {
        const link_t *link = &each->link;
        buffer_printf(out, "%d ", (int)each->line);
        if (each->kind != ENTRY_LINK) {
            buffer_printf(out, "%s%.*s\n", each->kind == ENTRY_SKIPPED ? "skipped" : "rejected: ",
                          SLICE_ARG(each->reason));
            continue;
        }
        buffer_printf(out, "%.*s %.*s", SLICE_ARG(link->name.code),
                      SLICE_ARG(link->behaviour.destination_url));
        if (link->title.len)
            buffer_printf(out, " %.*s", SLICE_ARG(link->title));
        if (link->created_at_us)
            buffer_printf(out, " %s",
                          timestamp_format_day(unit_arena(), link->created_at_us / 1000).ptr);
        if (link->imported_clicks)
            buffer_printf(out, " %d", (int)link->imported_clicks);
        buffer_add_text(out, link->behaviour.state == LINK_DISABLED ? " disabled\n" : "\n");
    }
    return ST_OK;
}

static const char *read_in_pieces(slice_t file, const char *encoding, size_t piece_bytes) {
    buffer_t out = {0};
    arena_t arena = {0};
    reader_t *reader =
        reader_new((reader_setup_t){{.now_ms = 1}, &arena, write_down, &out, encoding});
    problem_t problem;
    status_t status = ST_OK;
    for (; file.len && status == ST_OK; file = slice_skip(file, piece_bytes))
        status = reader_feed(reader, slice_head(file, piece_bytes), false, &problem);
    if (status != ST_OK || reader_feed(reader, SLICE(""), true, &problem) != ST_OK)
        buffer_printf(&out, "refused: %s", problem.detail);
    const char *text = arena_string(unit_arena(), buffer_slice(&out));
    reader_destroy(&reader);
    arena_free(&arena);
    buffer_free(&out);
    return text;
}

static const char *read_as(const char *encoding, slice_t file) {
    const char *whole = read_in_pieces(file, encoding, SIZE_MAX);
    assert_string_equal(read_in_pieces(file, encoding, file.len < 10000 ? 1 : 4099), whole);
    return whole;
}

static const char *read_bytes(slice_t file) {
    return read_as(NULL, file);
}

/* In `expected`, a * stands for the rest of a line, or for what comes before the next words. */
static void assert_reading(const char *actual, const char *expected) {
    slice_t lines = slice_of(actual);
    for (slice_t wanted = slice_of(expected); wanted.len || lines.len;) {
        slice_t line = slice_cut(&lines, '\n'), pattern = slice_cut(&wanted, '\n');
        bool is_exact = !slice_has(pattern, '*');
        slice_t start = slice_cut(&pattern, '*');
        if (is_exact ? !slice_equal(line, start)
                     : !slice_starts_with(line, start) || !slice_contains(line, pattern))
            fail_msg("read as:\n%.2000s\nand not as:\n%s", actual, expected);
    }
}

#define assert_reads(file, expected) assert_reading(read_bytes(SLICE(file)), expected)

static const char *repeated(const char *before, const char *part, size_t count, const char *after) {
    buffer_t text = {0};
    buffer_add_text(&text, before);
    for (size_t i = 0; i < count; i++)
        buffer_add_text(&text, part);
    buffer_add_text(&text, after);
    const char *copy = arena_string(unit_arena(), buffer_slice(&text));
    buffer_free(&text);
    return copy;
}

static const char *last_lines(const char *file, size_t count) {
    const char *text = read_bytes(slice_of(file)), *at = text + strlen(text) - 1;
    while (at > text && (at[-1] != '\n' || --count))
        at--;
    return at;
}

static void finds_the_table_however_it_was_saved(void **state) {
    (void)state;
    assert_reads("code,url\na," A, "2 a " A);
    assert_reads("Long URL ; SHORT_CODE\r\r" A ";a\r;\r", "3 a " A);
    assert_reads("\xEF\xBB\xBFsep=|\r\nLinks\r\n|\r\nnote|code|url|\r\nx|a|" A "|\r\n", "5 a " A);
    assert_reads("```csv\ncode\t\turl\na\t\t\"" A "\"\n```\n", "3 a " A);
    assert_reads("code,url\na," A "\ncode,url\nb," B "\n", "2 a " A "\n4 b " B);
    assert_reads("url\n" A "?at=1,2\n", "2  " A "?at=1,2");
    assert_reads("url,code,title\n" A "\n", "2  " A);
    assert_reads("url,code\n", "");
    assert_reads("code,url,clicks\ntotal," A ",１，２０４\0\nTotal,,1204\n", "2 total " A " 1204");
}

static void the_encoding_is_the_marked_or_the_named_one_or_utf8(void **state) {
    (void)state;
    assert_reading(read_as("windows-1250", SLICE("code,url\n\xF8\x65\xE8," A)), "2 řeč " A);
    assert_reading(read_as("cp1252", SLICE("url,title\n" A ",Caf\xE9 \x80")), "2  " A " Café €");
    assert_reading(read_as("UTF-16BE", SLICE("\0u\0r\0l\0\n\0a\0.\0d\0e\0/")), "2  https://a.de/");
    assert_reading(read_as("cp1252", SLICE("\xEF\xBB\xBFurl,code\n" A ",řeč")), "2 řeč " A);
    assert_reads("\xFF\xFEu\0r\0l\0\n\0a\0.\0d\0e\0/\0\xE9\0", "2  https://a.de/%C3%A9");
    assert_reads("+/v8\nurl\na.de/", "3  https://a.de/");
    const char *japanese = repeated("url,title\r\n", A ",\x93\x8C\x8B\x9E\r\n", 200, "");
    assert_non_null(strstr(read_as("Shift_JIS", slice_of(japanese)), "\n201  " A " 東京\n"));
}

static void bytes_that_do_not_fit_the_encoding_are_refused_with_their_line(void **state) {
    (void)state;
    assert_reads("code,url\r\r\n\xF8\x65\xE8," A, "refused: line 3 is not valid UTF-8*--encoding");
    assert_reads("\xFF\xFEu\0r\0l\0\n\0a", "refused: line 2 is not valid UTF-16LE*cut short");
    assert_reads("\0u\0r\0l\0\n\0a\0.\0d\0e\0/", "refused: *--encoding");
    assert_reading(read_as("Shift_JIS", SLICE("url,title\n\n" A ",\x93\n")),
                   "refused: line 3 is not valid Shift_JIS*");
    assert_reading(last_lines(repeated("code,url\n", "a," A "\n", 20000, "b," B "\xE9\n"), 2),
                   "20001 a " A "\nrefused: line 20002 *");
    assert_reading(read_as("cp1252", SLICE("\x1F\x8B\x08")), "refused: *not text");
    assert_reading(read_as("../file", SLICE("url\n" A)), "refused: *cannot be read");
}

static void a_bad_row_costs_only_itself(void **state) {
    (void)state;
    assert_reads("code,title,url\na,\"two\r\nlines\"," A "\nb,12\" disc," B "\n",
                 "2 a " A " two lines\n4 b " B " 12\" disc");
    assert_reads("code,title,url\na,\"open," A "\nb,\"closed\"," B "\n",
                 "2 rejected: *quote\n3 b " B " closed");
    assert_reads("code,title,url\na,\"open," A "\nb,," B, "2 rejected: *quote\n3 b " B);
    assert_reads("code,url\na," A "?at=1,2\n", "2 rejected: *more values");
    assert_reads("keyword,url,clicks\na," A ",x\nb,https://exa",
                 "2 rejected: clicks \"x\"*\n3 rejected: *ends");
    assert_reads("code,short url,url\n7,s.example/007," A "\n", "2 rejected: *number");
    assert_reads("link,ziel\nbit.ly/a," A "\n", "2 rejected: *two columns");
    assert_reading(last_lines(repeated("code,url\na,", "x", ROW_MAX_BYTES, "\nb," B), 2),
                   "2 rejected: *longer\n3 b " B);
    assert_reading(last_lines(repeated("code,url\n\"", "a," A "\n", 100, ""), 1), "101 a " A);
    assert_reading(
        last_lines(repeated("code,url,size\nx," A ",\"\n", "a," A ",\n", 100, "b," B ",12\"\n"), 2),
        "102 a " A "\n103 b " B);
}

static void keeps_closed_links_closed(void **state) {
    (void)state;
    assert_reads("code,url,status,password\na," A ",Deleted,\nb," A ",Archived,\nc," A
                 ",banned,\nd," A ",,sesame\ne," A ",expired,\nf," A ",draft,\n",
                 "2 skipped\n3 b " A "\n4 c " A " disabled\n5 d " A " disabled\n6 e " A
                 " disabled\n7 rejected: *known state");
}

static void a_row_may_hold_several_links(void **state) {
    (void)state;
    assert_reads(
        "Link,Custom Link,Destination URL,Clicks\nbit.ly/a,\"bit.ly/a, bit.ly/b, bit.ly/api\"," A
        ",3\n,bit.ly/c," B ",4\n",
        "2 a " A " 3\n2 b " A "\n2 rejected: *reserved\n3 c " B " 4");
}

static void the_whole_file_settles_day_and_month(void **state) {
    (void)state;
    assert_reads("url,date\n" A ",05/06/2022\n" B ",28/01/2022\n",
                 "2  " A " 2022-06-05\n3  " B " 2022-01-28");
    assert_reads("url,date\n" A ",05/06/2022\n", "refused: *line 2 is ambiguous");
    assert_reads("url,date\n" A ",05/06/2022\n" A ",28/01/2022\n" A ",01/28/2022\n",
                 "refused: *line 4 has the month first");
    assert_reads("bitlink,url,date\na," A ",05/06/2022\n", "2 a " A " 2022-05-06");
    assert_reads("bitlink,url,date\na," A ",05.06.2022\n", "refused: *ambiguous");
    assert_reading(last_lines(repeated("bitlink,url,date\n", "a," A ",05/06/2022\n", 10000,
                                       "b," B ",28/01/2022\n"),
                              2),
                   "10001 a " A " 2022-06-05\n10002 b " B " 2022-01-28");
    assert_reading(last_lines(repeated("bitlink,url,date\n", "a," A ",2022-01-01\n", 10000,
                                       "b," B ",05/06/2022\nc," B ",28/01/2022\n"),
                              1),
                   "refused: *line 10003 has the day first");
}

static void reads_json_in_any_wrapping(void **state) {
    (void)state;
#define KUTT                                                                                       \
    "{\"address\":\"a\",\"target\":\"" A "\",\"description\":\"]}\\\"\",\"visit_count\":3.0}"
    assert_reads(KUTT "\r\n\r\n" KUTT, "1 a " A " ]}\" 3\n3 a " A " ]}\" 3");
    assert_reads("// links\n[\n" KUTT ",\n7,\"" B "\",\n]",
                 "3 a " A " ]}\" 3\n4 rejected: *object\n4  " B);
    assert_reads("{\"total\":2,\"data\":[" KUTT "],\"more\":[{}]}\n{\"data\":[" KUTT "]}",
                 "1 a " A " ]}\" 3\n2 a " A " ]}\" 3");
    assert_reads("{\"shortUrls\":{\"data\":[{\"shortCode\":\"a\",\"longUrl\":\"" A
                 "\",\"visitsSummary\":{\"total\":5}}],\"pagination\":{}}}",
                 "1 a " A " 5");
    assert_reads("{\"url\":\"" A "\",\"links\":[\"" B "\"]}", "1  " A);
    assert_reads("{\"url\":\"" A "\n{\"url\":\"" B "\"}\nnonsense\n",
                 "1 rejected: *malformed\n2  " B "\n3 rejected: *");
    assert_reads("[" KUTT ",\n{\"target\":", "1 a " A " ]}\" 3\n2 rejected: *cut short");
    assert_reads("{\"data\":[]}", "");
    assert_reads("{\"short_code\":\"a\",\"is_alias\":true,\"state\":\"deleted\"}", "1 a ");
    assert_reading(last_lines(repeated(KUTT "\n{\"a\":", "[", 100000, "\n" KUTT), 2),
                   "2 rejected: *nested\n3 a " A " ]}\" 3");
}

static void a_plain_list_of_urls_is_read(void **state) {
    (void)state;
    assert_reads("# ours\n" A "\n\nexample.com/m?at=1,2\n" B " our shop\n",
                 "2  " A "\n4  https://example.com/m?at=1,2\n5 rejected: *single URL");
}

static void refuses_other_files_with_advice(void **state) {
    (void)state;
    assert_reads("PK\x03\x04", "refused: *as CSV");
    assert_reads("\x1F\x8B\x08", "refused: *unpack");
    assert_reads("\x89PNG\r\n\x1A\n\0\0\0\rIHDR", "refused: *not text");
    assert_reads("<!DOCTYPE html>", "refused: *HTML");
    assert_reads("-- MySQL dump", "refused: *SQL");
    assert_reads(" \n", "refused: *empty");
    assert_reads("{\"error\":\"unauthorized\"}", "refused: *no links");
    assert_reads("Link,Custom Link\nbit.ly/a,\n", "refused: *column");
    assert_reads(A ",a\n" B ",b\n", "refused: *no header");
    assert_reads("url,URL\n" A "," B "\n", "refused: *two columns");
}

/* Whatever it is then read as, every cut of the bytes must give the same. */
static void a_damaged_file_does_no_harm(void **state) {
    (void)state;
    const slice_t files[] = {
        SLICE(
            "Link,Custom Link,Date,Title,Long URL,Tags\r\nbit.ly/a,b.ly/b,3/14/26 2:05 PM,\"é,\"," A
            ",x|y\r\n"),
        SLICE("{\"data\":[" KUTT ",{\"url\":\"" B "\",\"tags\":[\"a\"],\"date\":46095.5}]}\n")};
    const slice_t damage = SLICE("\"\n,{[]}\\\0\xE9");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        for (size_t at = 0; at < files[i].len; at++) {
            read_bytes(slice_head(files[i], at));
            for (size_t j = 0; j < damage.len; j++) {
                char file[256];
                slice_copy_to(file, files[i]);
                file[at] = damage.ptr[j];
                assert_true(slice_is_utf8(slice_of(read_bytes(slice_at(file, files[i].len)))));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_table_however_it_was_saved),
        cmocka_unit_test(the_encoding_is_the_marked_or_the_named_one_or_utf8),
        cmocka_unit_test(bytes_that_do_not_fit_the_encoding_are_refused_with_their_line),
        cmocka_unit_test(a_bad_row_costs_only_itself),
        cmocka_unit_test(keeps_closed_links_closed),
        cmocka_unit_test(a_row_may_hold_several_links),
        cmocka_unit_test(the_whole_file_settles_day_and_month),
        cmocka_unit_test(reads_json_in_any_wrapping),
        cmocka_unit_test(a_plain_list_of_urls_is_read),
        cmocka_unit_test(refuses_other_files_with_advice),
        cmocka_unit_test(a_damaged_file_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
