#include "gateway/http/lines.h"

typedef struct {
    line_fn *take;
    void *context;
    size_t max_line_bytes;
    buffer_t line; /* at most one byte more than is allowed */
    uint64_t number;
} splitter_t;

static status_t end_line(splitter_t *self) {
    slice_t text = slice_trim(buffer_slice(&self->line));
    bool is_too_long = self->line.len > self->max_line_bytes;
    self->line.len = 0;
    self->number++;
    return text.len || is_too_long ? self->take(self->context, self->number, text, is_too_long)
                                   : ST_OK;
}

static status_t split(void *context, slice_t piece) {
    splitter_t *self = context;
    while (piece.len) {
        size_t len = piece.len;
        slice_t part = slice_cut(&piece, '\n');
        buffer_add(&self->line, slice_head(part, self->max_line_bytes + 1 - self->line.len));
        if (part.len < len)
            TRY(end_line(self));
    }
    return ST_OK;
}

status_t request_read_lines(request_t *request, uint64_t max_bytes, size_t max_line_bytes,
                            line_fn *take, void *context) {
    splitter_t splitter = {.take = take, .context = context, .max_line_bytes = max_line_bytes};
    status_t status = request_read_pieces(request, max_bytes, split, &splitter);
    if (status == ST_OK)
        status = end_line(&splitter);
    buffer_free(&splitter.line);
    return status;
}
