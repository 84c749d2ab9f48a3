#include "gateway/formats/reading/rows/dialect.h"

#include "gateway/formats/reading/file_type.h"
#include "gateway/formats/reading/rows/cells.h"
#include "proto/model/url/url.h"

enum { SAMPLE_LINES = 50 };

#define SEPARATORS ",;\t|"
#define NAME_THE_COLUMNS                                                                           \
    "Put a row of column names above the links: long_url for the destination, and short_code or "  \
    "short_url for the code to keep"

typedef struct {
    slice_t texts[SAMPLE_LINES];
    uint64_t numbers[SAMPLE_LINES];
    size_t count;
} sample_t;

static sample_t sample_of(slice_t rest) {
    sample_t sample = {0};
    for (uint64_t number = 1; rest.len && sample.count < SAMPLE_LINES; number++) {
        slice_t line = slice_cut(&rest, '\n');
        if (line_is_blank_or_comment(line))
            continue;
        sample.numbers[sample.count] = number;
        sample.texts[sample.count++] = slice_head(line, ROW_MAX_BYTES);
    }
    return sample;
}

/* A title in square brackets is not JSON. */
static bool is_json(slice_t line) {
    line = slice_trim(line);
    slice_t inside = slice_trim(slice_skip(line, 1));
    return line.ptr[0] == '{' ||
           (line.ptr[0] == '[' && (!inside.len || slice_has(SLICE("{[\"]"), inside.ptr[0])));
}

/* Picks the line and the separator that give the most known columns, since a title or a row of
 * group names may also contain one or two known names. */
static layout_t find_header(const sample_t *sample, dialect_t *dialect) {
    cells_t cells = {0};
    layout_t best = {0};
    size_t best_width = 0;
    for (size_t i = 0; i < sample->count; i++) {
        if (slice_contains(sample->texts[i], SLICE("://")))
            continue;
        for (const char *separator = SEPARATORS; *separator; separator++) {
            cells_begin(&cells, *separator, false);
            if (cells_add_line(&cells, sample->texts[i]) != CELLS_WHOLE)
                continue;
            layout_t layout = layout_recognise(cells.items, cells.count);
            bool is_wider = dialect->header_line == sample->numbers[i] && cells.count > best_width;
            if (!layout_has(&layout, COLUMN_DESTINATION) || layout.found + is_wider <= best.found)
                continue;
            best = layout;
            best_width = cells.count;
            *dialect = (dialect_t){FORMAT_CSV, (char)(cells.count > 1 ? *separator : NO_SEPARATOR),
                                   sample->numbers[i]};
        }
    }
    cells_free(&cells);
    return best;
}

static bool starts_with_url(slice_t line) {
    line = slice_trim(line);
    line = slice_skip(line, slice_starts_with(line, SLICE("\"")));
    size_t len = 0;
    while (len < line.len && !slice_has(SLICE(SEPARATORS " \""), line.ptr[len]))
        len++;
    arena_t arena = {0};
    bool is_url = url_normalise(&arena, slice_head(line, len), &(url_policy_t){0}, &(slice_t){0},
                                &(problem_t){0}) == ST_OK;
    arena_free(&arena);
    return is_url;
}

/* A URL may contain a separator. If every line does, the file is more likely a table without a
 * header. */
static status_t check_list(const sample_t *sample, problem_t *problem) {
    size_t urls = 0, separated[sizeof SEPARATORS - 1] = {0};
    for (size_t i = 0; i < sample->count; i++) {
        slice_t line = slice_trim(sample->texts[i]);
        if (!starts_with_url(line))
            continue;
        urls++;
        for (size_t j = 0; j < sizeof SEPARATORS - 1; j++)
            separated[j] += slice_has(line, SEPARATORS[j]);
    }
    if (2 * urls + 1 < sample->count || !urls)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the file is not JSON or a list of URLs, and no column is named as the "
                           "destination. " NAME_THE_COLUMNS);
    for (size_t j = 0; j < sizeof SEPARATORS - 1; j++)
        if (separated[j] == urls)
            return problem_set(problem, ST_UNREADABLE_FILE,
                               "the file seems to be a table, but has no header that names the "
                               "destination's column. " NAME_THE_COLUMNS);
    return ST_OK;
}

status_t dialect_recognise(slice_t start, dialect_t *dialect, problem_t *problem) {
    *dialect = (dialect_t){FORMAT_LIST, NO_SEPARATOR, 0};
    TRY(file_type_check(start, problem));
    sample_t sample = sample_of(start);
    if (!sample.count)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the file is empty; export it again, and send it as the request's body");
    if (is_json(sample.texts[0])) {
        dialect->format = FORMAT_JSON;
        return ST_OK;
    }
    layout_t layout = find_header(&sample, dialect);
    if (!layout.found)
        return check_list(&sample, problem);
    if (layout.duplicate != COLUMN_COUNT)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "two columns of the same name could be %s; remove or rename one",
                           column_name(layout.duplicate));
    return ST_OK;
}

const char *format_name(format_t format) {
    return format == FORMAT_CSV ? "csv" : format == FORMAT_LIST ? "list" : "json";
}
