#include "proto/screening/lists/list_line.h"

#include <arpa/inet.h>
#include <csv.h>

#include "proto/model/url/host.h"
#include "proto/model/values/text.h"

/* id,dateadded,url,url_status,last_online,threat,tags,urlhaus_link,reporter */
enum { URLHAUS_URL_COLUMN = 3 };

typedef struct {
    arena_t *arena;
    slice_t *items;
    size_t count;
} row_t;

static void add_field(void *bytes, size_t len, void *context) {
    row_t *row = context;
    slice_t field = arena_copy(row->arena, slice_at(bytes, len));
    LIST_ADD(row->arena, *row) = field;
}

/* No fields unless it is well formed. */
static row_t split_row(arena_t *arena, slice_t line) {
    row_t row = {.arena = arena};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_parse(&parser, line.ptr, line.len, add_field, NULL, &row) != line.len ||
        csv_fini(&parser, add_field, NULL, &row) != 0)
        row.count = 0;
    csv_free(&parser);
    return row;
}

/* Counts from 1, and is 0 unless the line is a CSV header. A field with a space marks it as prose.
 */
static size_t find_url_column(arena_t *arena, slice_t line) {
    row_t row = split_row(arena, line);
    size_t column = 0;
    for (size_t i = 0; i < row.count; i++) {
        if (slice_has(row.items[i], ' '))
            return 0;
        if (slice_equal_nocase(row.items[i], SLICE("url")))
            column = i + 1;
    }
    return row.count > 1 ? column : 0;
}

static bool is_address(arena_t *arena, slice_t word) {
    struct in6_addr address;
    const char *text = arena_string(arena, slice_cut(&word, '%'));
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* The URL standard accepts hosts that no list intends: it reads "404" as the address 0.0.1.148. */
static bool is_plausible(const line_format_t *format, slice_t host) {
    uint64_t number;
    if (slice_starts_with(host, SLICE("[")))
        return true;
    if (slice_starts_with(host, SLICE("0.")) && slice_to_u64(host_last_label(host), &number))
        return false;
    return text_is_alnum_or(host, ".-_") && (format->allows_single_labels || slice_has(host, '.'));
}

static bool read_location(arena_t *arena, slice_t word, location_t *location) {
    slice_t rest = word;
    slice_t scheme = slice_cut(&rest, ':');
    if (slice_starts_with(rest, SLICE("//")) && !slice_has(scheme, '/'))
        return location_of_page(arena, slice_skip(rest, 2), location);
    if (slice_starts_with(word, SLICE("*.")) || slice_starts_with(word, SLICE("."))) {
        slice_cut(&word, '.');
        return location_of_host(arena, word, location);
    }
    if (location_of_host(arena, word, location))
        return true;
    rest = word;
    uint64_t bits;
    if (is_address(arena, slice_cut(&rest, '/'))) {
        if (!slice_has(word, '/'))
            return location_of_host(arena, arena_printf(arena, "[%.*s]", SLICE_ARG(word)),
                                    location);
        /* A network such as 192.0.2.0/24 would be read as a page, and then match nothing. */
        if (slice_to_u64(rest, &bits) && bits <= 128)
            return false;
    }
    /* A mailbox would be read as a user name and a host, and then match the whole domain. */
    rest = word;
    return !slice_has(slice_cut(&rest, '/'), '@') && location_of_page(arena, word, location);
}

static bool add_entry(const line_format_t *format, arena_t *arena, slice_t word,
                      location_list_t *entries) {
    location_t location;
    if (!read_location(arena, word, &location) || !is_plausible(format, location.host))
        return false;
    LIST_ADD(arena, *entries) = location;
    return true;
}

/* Empty at the end of the line, and at a comment. */
static slice_t take_word(slice_t *rest) {
    *rest = slice_trim(*rest);
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != ' ' && rest->ptr[len] != '\t')
        len++;
    slice_t word = slice_head(*rest, len);
    *rest = slice_skip(*rest, len);
    return len && (word.ptr[0] == '#' || word.ptr[0] == ';') ? SLICE("") : word;
}

/* Such as localhost, broadcasthost and ip6-allnodes. */
static bool is_boilerplate(arena_t *arena, slice_t name) {
    return (text_is_ascii(name) && !slice_has(name, '.')) || is_address(arena, name) ||
           slice_equal_nocase(name, SLICE("localhost.localdomain"));
}

static bool read_hosts_line(const line_format_t *format, arena_t *arena, slice_t rest,
                            location_list_t *entries) {
    slice_t names = slice_cut(&rest, '#');
    bool is_readable = true;
    for (slice_t name = take_word(&names); name.len; name = take_word(&names))
        is_readable &= is_boilerplate(arena, name) || add_entry(format, arena, name, entries);
    return is_readable;
}

static bool read_entries(const line_format_t *format, arena_t *arena, slice_t line,
                         location_list_t *entries) {
    if (format->url_column) {
        row_t row = split_row(arena, line);
        return row.count >= format->url_column &&
               add_entry(format, arena, row.items[format->url_column - 1], entries);
    }
    slice_t first = take_word(&line);
    slice_t rest = line;
    if (take_word(&rest).len)
        return is_address(arena, first) && read_hosts_line(format, arena, line, entries);
    return add_entry(format, arena, slice_cut(&first, '#'), entries);
}

line_kind_t list_line_read(line_format_t *format, arena_t *arena, slice_t line,
                           location_list_t *entries) {
    *entries = (location_list_t){0};
    line = slice_trim(line);
    if (!line.len)
        return LINE_BLANK;
    bool is_comment = slice_has(SLICE("#;!"), line.ptr[0]);
    if (!format->is_past_header) {
        /* URLhaus has its header in a comment. */
        size_t column = find_url_column(arena, slice_skip(line, is_comment));
        if (column) {
            format->url_column = column;
            return LINE_COMMENT;
        }
        if (!format->url_column && line.ptr[0] == '"')
            format->url_column = URLHAUS_URL_COLUMN;
        format->is_past_header = !is_comment;
    }
    if (is_comment)
        return LINE_COMMENT;
    return slice_is_utf8(line) && read_entries(format, arena, line, entries) ? LINE_ENTRIES
                                                                             : LINE_UNREADABLE;
}
