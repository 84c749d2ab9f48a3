/* Each spelling is rewritten as RFC 3339, so that one calendar checks them all. */
#include "gateway/formats/reading/values/dates.h"

#include <stdio.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/values/decimal.h"

enum { MONTHS = 12, TEXT_MAX_BYTES = 80 };

typedef struct {
    int numbers[3];
    size_t widths[3];
    int named_month; /* which of the three, or -1 */
    bool is_dotted;
    slice_t time; /* whatever follows */
} parts_t;

static bool is_gap(char c) {
    return slice_has(SLICE(" ,./-"), c);
}

static bool is_space(char c) {
    return c == ' ' || c == ',' || (uint8_t)c >= 0x80; /* no-break spaces, wide and narrow */
}

static slice_t take_while(slice_t *rest, bool (*accepts)(char)) {
    size_t len = 0;
    while (len < rest->len && accepts(rest->ptr[len]))
        len++;
    slice_t taken = slice_head(*rest, len);
    *rest = slice_skip(*rest, len);
    return taken;
}

/* From 1, or 0. A name may be cut to three letters. */
static int number_of_name(slice_t word, const char *names) {
    int number = 1;
    for (slice_t rest = slice_of(names); word.len >= 3 && rest.len; number++)
        if (slice_equal_nocase(word, slice_head(slice_cut(&rest, ' '), word.len)))
            return number;
    return 0;
}

static bool take_part(slice_t *rest, parts_t *parts, int at) {
    slice_t digits = take_while(rest, ascii_is_digit);
    uint64_t number;
    if (digits.len <= 4 && slice_to_u64(digits, &number)) {
        parts->numbers[at] = (int)number;
        parts->widths[at] = digits.len;
        slice_t ending = slice_head(*rest, 2);
        if (slice_is(ending, "st") || slice_is(ending, "nd") || slice_is(ending, "rd") ||
            slice_is(ending, "th"))
            *rest = slice_skip(*rest, 2);
        return true;
    }
    if (digits.len || parts->named_month >= 0 || at == 2)
        return false;
    parts->named_month = at;
    parts->numbers[at] = number_of_name(take_while(rest, ascii_is_letter),
                                        "january february march april may june july august "
                                        "september october november december");
    return parts->numbers[at] > 0;
}

static bool split(slice_t text, parts_t *parts) {
    *parts = (parts_t){.named_month = -1};
    slice_t rest = text;
    if (number_of_name(take_while(&rest, ascii_is_letter),
                       "monday tuesday wednesday thursday friday saturday sunday"))
        text = rest;
    for (int at = 0; at < 3; at++) {
        parts->is_dotted |= slice_has(take_while(&text, is_gap), '.');
        if (!take_part(&text, parts, at))
            return false;
    }
    parts->time = text;
    return parts->widths[0] == 4 ? parts->widths[2] <= 2
                                 : parts->widths[2] == 4 || parts->widths[2] == 2;
}

static date_clue_t clue_of(const parts_t *parts) {
    int first = parts->numbers[0], second = parts->numbers[1];
    if (parts->widths[0] == 4 || parts->named_month >= 0 || first > 31 || second > 31 ||
        (first > MONTHS && second > MONTHS))
        return (date_clue_t){0};
    if (first > MONTHS || second > MONTHS)
        return (date_clue_t){.order = first > MONTHS ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST};
    return (date_clue_t){.is_ambiguous = first != second, .is_dotted = parts->is_dotted};
}

date_clue_t date_clue(slice_t text) {
    parts_t parts;
    return split(text, &parts) ? clue_of(&parts) : (date_clue_t){0};
}

static status_t refuse(problem_t *problem) {
    return problem_set(problem, ST_INVALID_TIME,
                       "is not a date in a known form; write 2031-05-01 or 2031-05-01 12:00:00");
}

static bool is_clock(char c) {
    return ascii_is_digit(c) || c == ':' || c == '.';
}

/* Gives "", or "T", the time of day on a 24-hour clock and its zone. */
static bool write_time(slice_t text, char out[TEXT_MAX_BYTES]) {
    take_while(&text, is_space);
    *out = '\0';
    if (!text.len)
        return true;
    text = slice_skip(text, slice_starts_with(text, SLICE("at ")) ? 3 : text.ptr[0] == 'T');
    uint64_t hour;
    if (!slice_to_u64(take_while(&text, ascii_is_digit), &hour) || hour > 99)
        return false;
    slice_t minutes = take_while(&text, is_clock);
    take_while(&text, is_space);
    bool is_afternoon = slice_equal_nocase(slice_head(text, 2), SLICE("pm"));
    if (is_afternoon || slice_equal_nocase(slice_head(text, 2), SLICE("am"))) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (is_afternoon ? 12 : 0);
        text = slice_trim(slice_skip(text, 2));
    }
    if (text.len > 3 &&
        (slice_starts_with(text, SLICE("GMT")) || slice_starts_with(text, SLICE("UTC"))))
        text = slice_skip(text, 3);
    else if (text.len > 4 && slice_ends_with(text, SLICE(" UTC"))) /* Go's "+0000 UTC" */
        text.len -= 4;
    return snprintf(out, TEXT_MAX_BYTES, "T%d%.*s%.*s", (int)hour, SLICE_ARG(minutes),
                    SLICE_ARG(text)) < TEXT_MAX_BYTES;
}

static status_t parse_parts(const parts_t *parts, date_order_t order, bare_date_t bare_date,
                            int64_t *time_ms, problem_t *problem) {
    date_clue_t clue = clue_of(parts);
    if (clue.is_ambiguous && !order)
        return problem_set(problem, ST_INVALID_TIME,
                           "is ambiguous, as either the day or the month could come first; say "
                           "which with date_order");
    if (clue.order && order && clue.order != order)
        return problem_set(problem, ST_INVALID_TIME,
                           "has day and month in another order than the file's other dates");
    bool is_year_first = parts->widths[0] == 4;
    bool is_day_first = parts->named_month >= 0 ? parts->named_month == 1
                                                : (order ? order : clue.order) == ORDER_DAY_FIRST;
    int year = parts->numbers[is_year_first ? 0 : 2];
    if (!is_year_first && parts->widths[2] == 2)
        year += year < 70 ? 2000 : 1900;
    char time[TEXT_MAX_BYTES], text[2 * TEXT_MAX_BYTES];
    if (!write_time(parts->time, time))
        return refuse(problem);
    snprintf(text, sizeof text, "%04d-%d-%d%s", year, parts->numbers[is_year_first || is_day_first],
             parts->numbers[is_year_first ? 2 : !is_day_first], time);
    if (timestamp_parse(slice_of(text), bare_date, time_ms, problem) == ST_OK)
        return ST_OK;
    return problem_set(problem, ST_INVALID_TIME, "cannot be read. %s", problem->detail);
}

/* As Unix seconds, a small number would be early in 1970, before any link. */
static status_t parse_number(slice_t text, bare_date_t bare_date, int64_t *time_ms,
                             problem_t *problem) {
    enum { PLACES = 9, UNITS_A_DAY = 1000000000, DAY_OF_1970 = 25569, DAY_OF_1995 = 34700 };
    enum { DAY_OF_2100 = 73051, UNIX_DIGITS = 9 };
    slice_t fraction = text, whole = slice_cut(&fraction, '.');
    if (whole.len >= UNIX_DIGITS)
        return timestamp_parse(text, bare_date, time_ms, problem) ? refuse(problem) : ST_OK;
    uint64_t units;
    if (!decimal_parse(slice_head(text, whole.len + 1 + PLACES), PLACES, &units) ||
        units / UNITS_A_DAY < DAY_OF_1995 || units / UNITS_A_DAY >= DAY_OF_2100)
        return refuse(problem);
    int64_t days = (int64_t)(units / UNITS_A_DAY) - DAY_OF_1970;
    *time_ms = (days + (!fraction.len && bare_date == DATE_MEANS_END)) * DAY_MS +
               (int64_t)(units % UNITS_A_DAY) * DAY_MS / UNITS_A_DAY + SECOND_MS / 2;
    return ST_OK;
}

status_t date_parse(slice_t text, date_order_t order, bare_date_t bare_date, int64_t *time_ms,
                    problem_t *problem) {
    *time_ms = 0;
    if (!text.len || slice_is(text, "0") || slice_starts_with(text, SLICE("0000-00-00")))
        return ST_OK;
    parts_t parts;
    if (slice_has(text, '\0'))
        return refuse(problem);
    TRY(split(text, &parts) ? parse_parts(&parts, order, bare_date, time_ms, problem)
                            : parse_number(text, bare_date, time_ms, problem));
    /* Time 0 means none. */
    *time_ms = *time_ms < SECOND_MS ? SECOND_MS : *time_ms - *time_ms % SECOND_MS;
    return ST_OK;
}
