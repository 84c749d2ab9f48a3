#include "gateway/cli/terminal/progress.h"

#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"

enum { REDRAW_MS = 100, BAR_MAX_CELLS = 40 };

static void add_bar(buffer_t *line, size_t cells, double share) {
    buffer_add_byte(line, '[');
    for (size_t i = 0; i < cells; i++)
        buffer_add_byte(line, i < (size_t)(share * (double)cells) ? '#' : '-');
    buffer_printf(line, "] %3d%%  ", (int)(share * 100));
}

void progress_show(progress_t *self, uint64_t done, const char *caption_format, ...) {
    int64_t now_ms = clock_steady_ms();
    bool is_complete = self->total && done >= self->total;
    if (!self->started_ms)
        self->started_ms = now_ms;
    else if (now_ms - self->drawn_ms < REDRAW_MS && !is_complete)
        return;
    self->drawn_ms = now_ms;

    buffer_t line = {0};
    size_t cells = terminal_status_width() / 3;
    if (self->total)
        add_bar(&line, cells < BAR_MAX_CELLS ? cells : BAR_MAX_CELLS,
                is_complete ? 1 : (double)done / (double)self->total);
    int seconds = (int)((now_ms - self->started_ms) / SECOND_MS);
    buffer_printf(&line, "%d:%02d  ", seconds / 60, seconds % 60);
    va_list arguments;
    va_start(arguments, caption_format);
    buffer_vprintf(&line, caption_format, arguments);
    va_end(arguments);
    terminal_show_status(buffer_slice(&line));
    buffer_free(&line);
}
