#include <stdlib.h>

#include "gateway/formats/reading/rows/cells.h"
#include "gateway/formats/reading/rows/rows.h"
#include "gateway/formats/reading/values/values.h"
#include "proto/base/buffer.h"
#include "proto/base/memory.h"

/* An unclosed quote rejects its own row, and the later lines are reread. A row of more than the
 * usual lines is suspected of one, and a row of more than the most is taken for one. */
enum { ROW_USUAL_LINES = 32, ROW_MAX_LINES = 1000 };

#define FAULT_QUOTE                                                                                \
    "a quote is stray or never closed; put the whole value in quotes, and double each quote in it"

typedef struct {
    dialect_t dialect;
    row_sink_t sink;
    cells_t cells;

    arena_t arena;
    slice_t *names;
    size_t name_count;
    layout_t layout;

    /* The complete lines since the start of the current row, and then an incomplete one. */
    buffer_t pending;
    size_t parsed_bytes, parsed_lines;
    uint64_t line; /* the number of the first pending line */
    uint64_t row;  /* and of its row in a spreadsheet, where a cell may hold several lines */
    size_t line_bytes;
    bool lacks_line_end;
} table_rows_t;

static void set_names(table_rows_t *self, const slice_t *names, size_t count) {
    self->names = ARENA_ARRAY(&self->arena, slice_t, count);
    self->name_count = count;
    for (size_t i = 0; i < count; i++)
        self->names[i] = arena_copy(&self->arena, slice_trim(names[i]));
    self->layout = layout_recognise(names, count);
}

/* True for an empty row, for a spreadsheet's row of totals, and for a repeated header, which
 * concatenated files have. */
static bool is_not_a_link(const table_rows_t *self) {
    const cells_t *cells = &self->cells;
    size_t at = (size_t)self->layout.places[COLUMN_DESTINATION];
    slice_t destination = at < cells->count ? cells->items[at] : SLICE(""), first = {0};
    for (size_t i = 0; i < cells->count && !first.len; i++)
        first = slice_trim(cells->items[i]);
    bool is_total = value_is_one_of(first, "total totals total: sum") &&
                    (!destination.len || slice_equal(destination, first));
    return !first.len || is_total || slice_equal(destination, self->names[at]);
}

/* Looks for signs that a cell is in the wrong column. */
static const char *find_fault(const table_rows_t *self) {
    const cells_t *cells = &self->cells;
    bool is_too_wide = cells->has_more;
    for (size_t i = self->name_count; i < cells->count; i++)
        is_too_wide |= cells->items[i].len > 0;
    if (is_too_wide)
        return "the row has more values than the header has columns; put a value that holds the "
               "separator in quotes";
    if (self->lacks_line_end && cells->count < self->name_count &&
        self->layout.source != SOURCE_GENERIC)
        return "the file ends in the middle of this row; export it again";
    if (self->dialect.format == FORMAT_LIST && slice_has(slice_trim(cells->items[0]), ' '))
        return "the line is not a single URL; write a space in a URL as %20";
    for (size_t i = 0; self->layout.has_vague_destination && i < cells->count; i++)
        if (slice_contains(cells->items[i], SLICE("://")) &&
            layout_column_at(&self->layout, i) == COLUMN_COUNT)
            return "two columns hold URLs; name the destination's long_url, and the short link's "
                   "short_url";
    return NULL;
}

static status_t deliver(table_rows_t *self) {
    cells_t *cells = &self->cells;
    if (is_not_a_link(self))
        return ST_OK;
    const char *fault = find_fault(self);
    if (fault)
        return row_sink_fault(&self->sink, self->line, self->row, fault);
    row_t row = {self->line, self->row, .layout = &self->layout, .names = self->names,
                 .name_count = self->name_count};
    for (column_t column = 0; column < COLUMN_COUNT; column++)
        if (layout_has(&self->layout, column) && (size_t)self->layout.places[column] < cells->count)
            row.cells[column] = cells->items[self->layout.places[column]];
    return self->sink.take(self->sink.context, &row);
}

/* Removes the first pending lines, so that the next row starts after them. */
static void drop(table_rows_t *self, size_t lines, size_t bytes) {
    memmove(self->pending.ptr, self->pending.ptr + bytes, self->pending.len - bytes);
    self->pending.len -= bytes;
    self->line += lines;
    self->row++;
    self->parsed_bytes = self->parsed_lines = 0;
}

static bool parse_leniently(table_rows_t *self, slice_t line) {
    cells_begin(&self->cells, self->dialect.separator, false);
    return cells_add_line(&self->cells, line) == CELLS_WHOLE;
}

/* People write 12" without quoting it. That is safe to accept within one line, with every column
 * accounted for; across lines, it could give one row's code another's destination. */
static status_t recover(table_rows_t *self) {
    slice_t rest = buffer_slice(&self->pending), line = slice_cut(&rest, '\n');
    status_t status = parse_leniently(self, line) && self->cells.count == self->name_count
                          ? deliver(self)
                          : row_sink_fault(&self->sink, self->line, self->row, FAULT_QUOTE);
    drop(self, 1, line.len + 1);
    return status;
}

static bool looks_like_row(const table_rows_t *self, slice_t line) {
    size_t cells = 1;
    for (size_t i = 0; i < line.len; i++)
        cells += line.ptr[i] == self->dialect.separator;
    return cells >= self->name_count && (self->name_count == 1 || slice_has(line, '/'));
}

/* Whether a long row is rather many rows between two stray quotes than a cell of many lines. */
static bool swallows_rows(const table_rows_t *self) {
    if (self->parsed_lines <= ROW_USUAL_LINES)
        return false;
    size_t rows = 0, others = 0;
    for (slice_t rest = slice_head(buffer_slice(&self->pending), self->parsed_bytes); rest.len;) {
        slice_t line = slice_cut(&rest, '\n');
        if (!line_is_blank_or_comment(line))
            ++*(looks_like_row(self, line) ? &rows : &others);
    }
    return self->cells.count != self->name_count || rows > others;
}

/* Whether a line above the header ends a row. A title may have a line break in quotes, and
 * spreadsheets take "sep=;" as an instruction and do not show it. */
static bool ends_title_row(table_rows_t *self, slice_t line) {
    if (self->line == 1 && slice_starts_with(line, SLICE("sep=")))
        return false;
    if (self->cells.state != CELLS_IN_QUOTES)
        cells_begin(&self->cells, self->dialect.separator, false);
    return cells_add_line(&self->cells, line) == CELLS_WHOLE;
}

static status_t parse_next_line(table_rows_t *self) {
    slice_t rest = slice_skip(buffer_slice(&self->pending), self->parsed_bytes);
    slice_t line = slice_cut(&rest, '\n');
    bool is_first = !self->parsed_lines++;
    self->parsed_bytes += line.len + 1;
    status_t status = ST_OK;
    if (self->line == self->dialect.header_line && parse_leniently(self, line)) {
        set_names(self, self->cells.items, self->cells.count);
    } else if (self->line < self->dialect.header_line) {
        self->row -= !ends_title_row(self, line);
    } else if (is_first && line_is_blank_or_comment(line) &&
               !slice_has(line, self->dialect.separator)) {
        /* Not a row. */
    } else if (is_first && line.len >= ROW_MAX_BYTES) {
        status =
            row_sink_fault(&self->sink, self->line, self->row, "the row is longer than 256 KiB");
    } else {
        if (is_first)
            cells_begin(&self->cells, self->dialect.separator, true);
        cells_state_t state = cells_add_line(&self->cells, line);
        if (state == CELLS_STRAY_QUOTE || self->parsed_lines > ROW_MAX_LINES ||
            self->parsed_bytes > ROW_MAX_BYTES || (state == CELLS_WHOLE && swallows_rows(self)))
            return recover(self);
        if (state == CELLS_IN_QUOTES)
            return ST_OK;
        status = deliver(self);
    }
    drop(self, self->parsed_lines, self->parsed_bytes);
    return status;
}

static status_t parse_pending(table_rows_t *self) {
    while (self->parsed_bytes < self->pending.len)
        TRY(parse_next_line(self));
    return ST_OK;
}

static status_t end_line(table_rows_t *self) {
    buffer_add_byte(&self->pending, '\n');
    self->line_bytes = 0;
    return parse_pending(self);
}

static status_t finish(table_rows_t *self) {
    self->lacks_line_end = self->line_bytes > 0;
    if (self->lacks_line_end)
        TRY(end_line(self));
    while (self->pending.len) {
        TRY(recover(self));
        TRY(parse_pending(self));
    }
    return ST_OK;
}

static status_t feed(void *state, slice_t text, bool is_last) {
    table_rows_t *self = state;
    while (text.len) {
        size_t available = text.len;
        slice_t line = slice_cut(&text, '\n');
        slice_t kept = slice_head(line, ROW_MAX_BYTES - self->line_bytes);
        buffer_add(&self->pending, kept);
        self->line_bytes += kept.len;
        if (line.len < available)
            TRY(end_line(self));
    }
    return is_last ? finish(self) : ST_OK;
}

static void destroy(void *state) {
    table_rows_t *self = state;
    cells_free(&self->cells);
    arena_free(&self->arena);
    buffer_free(&self->pending);
    free(self);
}

rows_t table_rows_new(dialect_t dialect, row_sink_t sink) {
    table_rows_t *self = memory_new(sizeof *self);
    *self = (table_rows_t){.dialect = dialect, .sink = sink, .line = 1, .row = 1};
    set_names(self, &SLICE("url"), 1);
    return (rows_t){self, feed, destroy};
}
