/* strptime reads each spelling, which is then rewritten as RFC 3339 for timestamp_parse to check.
 */
#include "gateway/formats/reading/values/dates.h"

#include <stdio.h>
#include <time.h>

#include "gateway/formats/reading/values/values.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/values/decimal.h"

enum { TEXT_MAX_BYTES = 80 };

static const struct {
    const char *format;
    date_order_t order; /* unknown for a format that cannot be misread */
} formats[] = {
    {"%Y/%m/%d/", ORDER_UNKNOWN},     {"%Y/%b/%d/", ORDER_UNKNOWN},
    {"%b/%d/%y/", ORDER_UNKNOWN},     {"%b/%d/%Y/", ORDER_UNKNOWN},
    {"%d/%b/%y/", ORDER_UNKNOWN},     {"%d/%b/%Y/", ORDER_UNKNOWN},
    {"%m/%d/%y/", ORDER_MONTH_FIRST}, {"%m/%d/%Y/", ORDER_MONTH_FIRST},
    {"%d/%m/%y/", ORDER_DAY_FIRST},   {"%d/%m/%Y/", ORDER_DAY_FIRST},
};

typedef struct {
    struct tm by_order[ORDER_DAY_FIRST + 1]; /* tm_mday is 0 where the text does not fit */
    date_clue_t clue;
    slice_t time;
} date_t;

/* Writes "March 14th, 2026 at" as "March/14/2026/". False if it is too long. */
static bool join_words(slice_t text, char out[2 * TEXT_MAX_BYTES]) {
    if (text.len >= TEXT_MAX_BYTES)
        return false;
    while ((text = value_trim(text)).len) {
        slice_t word =
            slice_take_while(&text, ascii_is_digit(text.ptr[0]) ? ascii_is_digit : ascii_is_letter);
        if (!word.len && !slice_has(SLICE(",./-"), text.ptr[0]))
            return false;
        if (!word.len) {
            text = slice_skip(text, 1);
        } else if (!value_is_one_of(word, "st nd rd th at T")) {
            /* strptime knows "Sep" and "Thu", but not "Sept" or "Thurs". */
            out = slice_copy_to(
                out, value_is_one_of(word, "sept tues thur thurs") ? slice_head(word, 3) : word);
            *out++ = '/';
        }
    }
    *out = '\0';
    return true;
}

static bool read_date(slice_t text, date_t *date) {
    slice_t after_hour = text, day = slice_cut(&after_hour, ':');
    while (day.len < text.len && day.len && ascii_is_digit(day.ptr[day.len - 1]))
        day.len--;
    *date = (date_t){.time = slice_skip(text, day.len)};
    char words[2 * TEXT_MAX_BYTES];
    if (!join_words(day, words))
        return false;
    const char *after_weekday =
        ascii_is_letter(*words) ? strptime(words, "%a/", &(struct tm){0}) : NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm parts = {0};
        const char *end =
            strptime(after_weekday ? after_weekday : words, formats[i].format, &parts);
        /* %Y would take a year of fewer than four digits, and %y a year of one. */
        if (!end || *end || parts.tm_year < 1000 - 1900 ||
            (formats[i].format[7] == 'y' && end[-3] == '/'))
            continue;
        /* %y reads 69 as 1969, which is before any time that a link can have. */
        if (formats[i].format[7] == 'y' && parts.tm_year == 69)
            parts.tm_year += 100;
        date->by_order[formats[i].order] = parts;
        if (!formats[i].order)
            return true;
    }
    int month_first = date->by_order[ORDER_MONTH_FIRST].tm_mday,
        day_first = date->by_order[ORDER_DAY_FIRST].tm_mday;
    if (month_first && day_first)
        date->clue = (date_clue_t){.is_ambiguous = month_first != day_first,
                                   .is_dotted = slice_has(day, '.')};
    else if (month_first || day_first)
        date->clue.order = month_first ? ORDER_MONTH_FIRST : ORDER_DAY_FIRST;
    return month_first || day_first;
}

date_clue_t date_clue(slice_t text) {
    date_t date = {0};
    /* Most dates start with the year, and say nothing about the order. */
    if (text.len < 4 || !slice_to_u64(slice_head(text, 4), &(uint64_t){0}))
        read_date(text, &date);
    return date.clue;
}

static status_t refuse(problem_t *problem) {
    return problem_set(
        problem, ST_INVALID_TIME,
        "is not a date that exists, in a known form; write 2031-05-01 or 2031-05-01 12:00:00");
}

static bool is_clock(char c) {
    return ascii_is_digit(c) || c == ':' || c == '.';
}

/* Writes "", or "T", the time of day on a 24-hour clock and its zone. */
static bool write_time(slice_t text, char out[TEXT_MAX_BYTES]) {
    *out = '\0';
    uint64_t hour;
    if (!text.len)
        return true;
    if (!slice_to_u64(slice_take_while(&text, ascii_is_digit), &hour) || hour > 99)
        return false;
    slice_t minutes = slice_take_while(&text, is_clock);
    text = value_trim(text);
    if (value_is_one_of(slice_head(text, 2), "am pm")) {
        if (hour > 12)
            return false;
        hour = hour % 12 + (ascii_lower(text.ptr[0]) == 'p' ? 12 : 0);
        text = slice_trim(slice_skip(text, 2));
    }
    if (text.len > 3 && value_is_one_of(slice_head(text, 3), "GMT UTC"))
        text = slice_skip(text, 3);
    else if (text.len > 4 && slice_ends_with(text, SLICE(" UTC"))) /* Go's "+0000 UTC" */
        text.len -= 4;
    return snprintf(out, TEXT_MAX_BYTES, "T%d%.*s%.*s", (int)hour, SLICE_ARG(minutes),
                    SLICE_ARG(text)) < TEXT_MAX_BYTES;
}

static status_t parse_date(const date_t *date, date_order_t order, bare_date_t bare_date,
                           int64_t *time_ms, problem_t *problem) {
    if (date->clue.is_ambiguous && !order)
        return problem_set(problem, ST_INVALID_TIME,
                           "is ambiguous, as either the day or the month could come first; say "
                           "which with date_order");
    if (date->clue.order && order && date->clue.order != order)
        return problem_set(problem, ST_INVALID_TIME,
                           "has day and month in another order than the file's other dates");
    const struct tm *parts = &date->by_order[date->clue.is_ambiguous ? order : ORDER_UNKNOWN];
    while (!parts->tm_mday)
        parts++;
    char time[TEXT_MAX_BYTES], text[2 * TEXT_MAX_BYTES];
    if (!write_time(date->time, time))
        return refuse(problem);
    snprintf(text, sizeof text, "%d-%d-%d%s", parts->tm_year + 1900, parts->tm_mon + 1,
             parts->tm_mday, time);
    if (timestamp_parse(slice_of(text), bare_date, time_ms, problem) == ST_OK)
        return ST_OK;
    return problem_set(problem, ST_INVALID_TIME, "cannot be read. %s", problem->detail);
}

/* A number of nine digits or more is a Unix time. A smaller one would be in the early 1970s, so it
 * is read as a spreadsheet's day number. */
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
    date_t date;
    if (slice_has(text, '\0'))
        return refuse(problem);
    TRY(read_date(text, &date) ? parse_date(&date, order, bare_date, time_ms, problem)
                               : parse_number(text, bare_date, time_ms, problem));
    /* Time 0 means none. */
    *time_ms = *time_ms < SECOND_MS ? SECOND_MS : *time_ms - *time_ms % SECOND_MS;
    return ST_OK;
}
