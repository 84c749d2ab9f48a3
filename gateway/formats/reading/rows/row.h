/* One row of a table, or one object of a JSON file, as text by column. */
#ifndef GATEWAY_FORMATS_READING_ROWS_ROW_H
#define GATEWAY_FORMATS_READING_ROWS_ROW_H

#include "gateway/formats/reading/rows/columns.h"
#include "proto/base/status.h"

/* Room for a link with every rule that it may have. */
enum { ROW_MAX_BYTES = 256 * 1024 };

typedef struct {
    uint64_t line;     /* where it starts, from 1 */
    uint64_t number;   /* the row that a spreadsheet shows it in; in JSON, which item it is */
    const char *fault; /* why it could not be read; nothing below is set then */
    bool is_json;
    const layout_t *layout;
    const slice_t *names; /* as the file has them */
    size_t name_count;
    slice_t cells[COLUMN_COUNT]; /* UTF-8 */
} row_t;

typedef struct {
    /* The row lasts for the call. Anything but ST_OK ends the reading. */
    status_t (*take)(void *context, const row_t *row);
    void *context;
} row_sink_t;

static inline status_t row_sink_fault(const row_sink_t *self, uint64_t line, uint64_t number,
                                      const char *fault) {
    return self->take(self->context, &(row_t){line, number, .fault = fault});
}

/* Blank, a comment, or the fence around text that was copied from Markdown. */
static inline bool line_is_blank_or_comment(slice_t line) {
    line = slice_trim(line);
    return !line.len || slice_starts_with(line, SLICE("```")) ||
           slice_starts_with(line, SLICE("// ")) || slice_starts_with(line, SLICE("# "));
}

#endif
