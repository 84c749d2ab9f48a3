#include "gateway/formats/reading/values/values.h"

#include "gateway/formats/json/fields.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/decimal.h"
#include "proto/model/values/text.h"

slice_t value_trim(slice_t text) {
    const slice_t blanks[] = {SLICE("\xC2\xA0"), SLICE("\xE2\x80\xAF"), SLICE("\xEF\xBB\xBF"),
                              SLICE("\xE2\x80\x8B"), SLICE("\0")};
    for (size_t before = 0; text.len && text.len != before;) {
        before = text.len;
        text = slice_trim(text);
        for (size_t i = 0; i < COUNT_OF(blanks); i++) {
            if (slice_starts_with(text, blanks[i]))
                text = slice_skip(text, blanks[i].len);
            if (slice_ends_with(text, blanks[i]))
                text.len -= blanks[i].len;
        }
    }
    return text;
}

slice_t value_narrow(arena_t *arena, slice_t text) {
    enum { FULL_WIDTH_OFFSET = 0xFF01 - '!' };
    if (text_is_ascii(text))
        return text;
    char *start = arena_alloc(arena, text.len), *end = start;
    while (text.len) {
        slice_t before = text;
        int32_t narrow = text_take_character(&text) - FULL_WIDTH_OFFSET;
        if (narrow >= '!' && narrow <= '~')
            *end++ = (char)narrow;
        else
            end = slice_copy_to(end, slice_head(before, before.len - text.len));
    }
    return slice_at(start, (size_t)(end - start));
}

bool value_is_one_of(slice_t text, const char *words) {
    for (slice_t rest = slice_of(words); rest.len;)
        if (slice_equal_nocase(slice_cut(&rest, ' '), text))
            return true;
    return false;
}

bool value_is_none(slice_t text) {
    return !text.len || value_is_one_of(text, "null \\N n/a - none never");
}

/* The thousands separator that `text` starts with, or nothing. */
static slice_t thousands_separator(slice_t text) {
    static const char *const marks[] = {",",           ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF",
                                        "\xE2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (slice_starts_with(text, slice_of(marks[i])))
            return slice_of(marks[i]);
    return SLICE("");
}

/* A count has no fraction, so both 1.204 and 1,204 mean 1204. Indian numbers have groups of two
 * digits before the last three. */
static bool read_grouped(slice_t rest, uint64_t *count) {
    slice_t digits = slice_take_while(&rest, ascii_is_digit), mark = thousands_separator(rest);
    if (!slice_to_u64(digits, count))
        return false;
    while (*count && *count < UINT64_MAX / 1000 && mark.len && slice_starts_with(rest, mark)) {
        slice_t after = slice_skip(rest, mark.len),
                group = slice_take_while(&after, ascii_is_digit);
        uint64_t value;
        bool is_pair = group.len == 2 && slice_starts_with(after, mark);
        if (digits.len > 3 || (group.len != 3 && !is_pair) || !slice_to_u64(group, &value))
            break;
        *count = *count * (is_pair ? 100 : 1000) + value;
        rest = after;
    }
    if (rest.len > 1 && (rest.ptr[0] == '.' || rest.ptr[0] == ','))
        for (rest = slice_skip(rest, 1); slice_starts_with(rest, SLICE("0"));)
            rest = slice_skip(rest, 1);
    return !rest.len;
}

static bool read_exponent(slice_t text, uint64_t *count) {
    enum { MAX_PLACES = 9 };
    slice_t mantissa = slice_cut(&text, slice_has(text, 'E') ? 'E' : 'e');
    uint64_t places;
    return slice_to_u64(slice_skip(text, slice_starts_with(text, SLICE("+"))), &places) &&
           places <= MAX_PLACES && decimal_parse(mantissa, (unsigned)places, count);
}

bool value_to_count(slice_t text, uint64_t *count) {
    *count = 0;
    return !text.len || read_grouped(text, count) || read_exponent(text, count) ||
           (*count = 0, value_is_none(text));
}

bool value_to_flag(slice_t text, bool *flag) {
    *flag = text.len && value_is_one_of(text, "true yes y t 1 on");
    return *flag || value_is_none(text) || value_is_one_of(text, "false no n f 0 off");
}

static void add_once(arena_t *arena, text_list_t *list, slice_t text) {
    text = slice_trim(text);
    if (text.len && !texts_include(*list, text))
        LIST_ADD(arena, *list) = arena_copy(arena, text);
}

static bool read_array(arena_t *arena, slice_t text, size_t most, text_list_t *list) {
    json_t *array = NULL;
    bool is_valid = json_parse(text, &array, &(problem_t){0}) == ST_OK;
    for (size_t i = 0; i < json_array_size(array) && list->count <= most; i++) {
        const json_t *item = json_array_get(array, i);
        const json_t *name = json_is_object(item) ? json_object_get(item, "name") : item;
        is_valid &= json_is_string(name);
        add_once(arena, list, slice_at(json_string_value(name), json_string_length(name)));
    }
    json_decref(array);
    return is_valid;
}

bool value_to_list(arena_t *arena, slice_t text, const char *separators, size_t most,
                   text_list_t *list) {
    *list = (text_list_t){0};
    if (slice_starts_with(text, SLICE("[\"")) || slice_starts_with(text, SLICE("[{")) ||
        slice_is(text, "[]"))
        return read_array(arena, text, most, list);
    while (text.len && list->count <= most) {
        size_t len = 0;
        while (len < text.len && !slice_has(slice_of(separators), text.ptr[len]))
            len++;
        add_once(arena, list, value_trim(slice_head(text, len)));
        text = slice_skip(text, len + 1);
    }
    return true;
}

static slice_t code_of_path(arena_t *arena, slice_t path) {
    path = slice_skip(path, slice_starts_with(path, SLICE("/")));
    path.len -= slice_ends_with(path, SLICE("/"));
    return percent_decode(arena, path);
}

short_link_t short_link_split(arena_t *arena, slice_t text) {
    bool has_scheme = slice_contains(text, SLICE("://"));
    if (has_scheme) {
        slice_cut(&text, ':');
        text = slice_skip(text, 2);
    }
    slice_t path = text, host = slice_cut(&path, '/');
    if (!has_scheme && !slice_has(host, '.') && !slice_has(host, ':'))
        return (short_link_t){.code = code_of_path(arena, text)};
    return (short_link_t){host, code_of_path(arena, path)};
}

short_link_t short_link_of_code(arena_t *arena, slice_t text) {
    if (slice_contains(text, SLICE("://")))
        return short_link_split(arena, text);
    return (short_link_t){.code = code_of_path(arena, text)};
}
