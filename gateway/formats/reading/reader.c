/* The start of the file is buffered as a sample, to find its dialect and the order of day and
 * month. Then the sample is read again for its links, and the rest is read as it arrives. */
#include "gateway/formats/reading/reader.h"

#include <stdlib.h>

#include "gateway/formats/reading/decoder.h"
#include "gateway/formats/reading/rows/rows.h"
#include "gateway/formats/reading/values/date_evidence.h"

/* The sample grows, up to the maximum, while every date in it could be read both ways. */
enum { SAMPLE_BYTES = 256 * 1024, SAMPLE_MAX_BYTES = 16 * 1024 * 1024, SAMPLE_GROWTH = 4 };

struct reader {
    reader_setup_t setup;
    problem_t *problem;
    decoder_t decoder;
    buffer_t text;
    size_t sample_bytes;
    date_evidence_t dates;
    rows_t rows; /* set once the sample has been inspected */

    arena_t arena;
    recognition_t recognition;
    bool has_layout;
    slice_t first_fault; /* of the first row in the sample that is not a link */
};

static rows_t rows_new(reader_t *self, status_t (*take)(void *context, const row_t *row)) {
    row_sink_t sink = {take, self};
    dialect_t dialect = self->recognition.dialect;
    return dialect.format == FORMAT_JSON ? json_rows_new(sink) : table_rows_new(dialect, sink);
}

reader_t *reader_new(reader_setup_t setup) {
    reader_t *self = memory_new(sizeof *self);
    self->setup = setup;
    self->sample_bytes = SAMPLE_BYTES;
    self->decoder.encoding = setup.encoding;
    self->dates.order = setup.options.date_order;
    return self;
}

void reader_destroy(reader_t **self_p) {
    reader_t *self = *self_p;
    if (!self)
        return;
    if (self->rows.state)
        self->rows.destroy(self->rows.state);
    decoder_free(&self->decoder);
    buffer_free(&self->text);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static void note_layout(reader_t *self, const row_t *row) {
    recognition_t *recognition = &self->recognition;
    self->has_layout = true;
    recognition->source = row->layout->source;
    for (size_t i = 0; i < row->name_count && recognition->dialect.format != FORMAT_LIST; i++) {
        column_t column = layout_column_at(row->layout, i);
        slice_t name = arena_copy(&self->arena, row->names[i]);
        if (column != COLUMN_COUNT)
            recognition->columns[column] = name;
        else if (name.len)
            LIST_ADD(&self->arena, recognition->ignored_columns) = name;
    }
}

static status_t inspect_row(void *context, const row_t *row) {
    reader_t *self = context;
    date_evidence_add(&self->dates, row);
    bool is_link = !row->fault && (layout_has(row->layout, COLUMN_DESTINATION) ||
                                   row->layout->source == SOURCE_SHORTWIRE);
    if (is_link && !self->has_layout)
        note_layout(self, row);
    if (!is_link && !self->first_fault.len)
        self->first_fault =
            arena_printf(&self->arena, "line %llu: %s", (unsigned long long)row->line,
                         row->fault ? row->fault : "no key is named as the destination");
    return ST_OK;
}

static status_t read_row(void *context, const row_t *row) {
    reader_t *self = context;
    if (!self->dates.order || self->dates.is_assumed) {
        date_evidence_add(&self->dates, row);
        TRY(date_evidence_decide(&self->dates, self->problem));
    }
    self->setup.options.date_order = self->dates.order;
    return self->setup.take(self->setup.context,
                            entries_of_row(self->setup.arena, row, &self->setup.options));
}

/* Sets `rows`, unless a larger sample is needed. */
static status_t inspect_sample(reader_t *self, bool is_last) {
    slice_t start = slice_head(buffer_slice(&self->text), self->sample_bytes);
    is_last &= start.len == self->text.len;
    TRY(dialect_recognise(start, &self->recognition.dialect, self->problem));
    rows_t rows = rows_new(self, inspect_row);
    rows.feed(rows.state, start, is_last);
    rows.destroy(rows.state);
    if (date_evidence_is_inconclusive(&self->dates) && !is_last &&
        self->sample_bytes < SAMPLE_MAX_BYTES) {
        self->sample_bytes *= SAMPLE_GROWTH;
        return ST_OK;
    }
    if (self->recognition.dialect.format == FORMAT_JSON && !self->has_layout &&
        self->first_fault.len)
        return problem_set(self->problem, ST_UNREADABLE_FILE,
                           "the file starts as JSON, but holds no links (%.*s). Send an array of "
                           "objects, or one object a line, each with long_url and short_code",
                           SLICE_ARG(slice_head(self->first_fault, 200)));
    TRY(date_evidence_decide(&self->dates, self->problem));
    self->rows = rows_new(self, read_row);
    return ST_OK;
}

static status_t read_text(reader_t *self, bool is_last) {
    while (!self->rows.state && (is_last || self->text.len > self->sample_bytes))
        TRY(inspect_sample(self, is_last));
    if (!self->rows.state)
        return ST_OK;
    status_t status = self->rows.feed(self->rows.state, buffer_slice(&self->text), is_last);
    buffer_clear(&self->text);
    return status;
}

status_t reader_feed(reader_t *self, slice_t bytes, bool is_last, problem_t *problem) {
    self->problem = problem;
    problem_t undecodable;
    if (decoder_feed(&self->decoder, bytes, is_last, &self->text, &undecodable) == ST_OK)
        return read_text(self, is_last);
    /* The text before the bad bytes is read, as it would be had it come in an earlier piece. */
    TRY(read_text(self, false));
    *problem = undecodable;
    return problem->status;
}

recognition_t reader_recognition(const reader_t *self) {
    recognition_t recognition = self->recognition;
    recognition.encoding = self->decoder.encoding;
    recognition.date_order = self->dates.order;
    recognition.is_date_order_assumed =
        self->dates.is_assumed && !self->dates.first_lines[ORDER_MONTH_FIRST];
    return recognition;
}
