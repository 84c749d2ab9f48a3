#include "gateway/cli/terminal/columns.h"

#include <utf8proc.h>

#include "gateway/cli/terminal/terminal.h"
#include "proto/model/values/text.h"

enum { GAP = 2, NARROWEST_CUT = 12 };

/* Shortens the text to what fits in `most` places on the screen, and returns how many it takes. */
static size_t fit(slice_t *text, size_t most) {
    size_t width = 0;
    for (slice_t rest = *text; rest.len;) {
        size_t left = rest.len;
        size_t next = (size_t)utf8proc_charwidth(text_take_character(&rest));
        if (width + next > most) {
            text->len -= left;
            break;
        }
        width += next;
    }
    return width;
}

static void make_safe_and_measure(columns_t *self, arena_t *arena, text_rows_t rows) {
    buffer_t safe = {0};
    for (text_row_t *row = rows.items; row < rows.items + rows.count; row++) {
        for (size_t i = 0; i < self->count; i++) {
            safe.len = 0;
            terminal_add_text(&safe, row->cells[i]);
            row->cells[i] = arena_copy(arena, buffer_slice(&safe));
            size_t width = fit(&row->cells[i], SIZE_MAX);
            self->widths[i] = width > self->widths[i] ? width : self->widths[i];
        }
    }
    buffer_free(&safe);
}

static void narrow(columns_t *self, size_t screen) {
    size_t total = GAP * (self->count - 1);
    for (size_t i = 0; i < self->count; i++)
        total += self->widths[i];
    for (; total > screen; total--) {
        size_t *widest = NULL;
        for (size_t i = 0; i < self->count; i++)
            if (self->may_cut[i] && self->widths[i] > (widest ? *widest : NARROWEST_CUT))
                widest = &self->widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

static void add_cell(buffer_t *line, slice_t text, size_t room) {
    size_t width = fit(&text, SIZE_MAX);
    bool is_cut = width > room;
    if (is_cut)
        width = fit(&text, room - 1) + 1;
    buffer_printf(line, "%.*s%s%*s", SLICE_ARG(text), is_cut ? "…" : "", (int)(room - width + GAP),
                  "");
}

void columns_print(columns_t *self, arena_t *arena, text_rows_t rows) {
    if (!rows.count)
        return;
    make_safe_and_measure(self, arena, rows);
    size_t screen = terminal_output_width();
    if (screen)
        narrow(self, screen);
    buffer_t line = {0};
    for (const text_row_t *row = rows.items; row < rows.items + rows.count; row++) {
        line.len = 0;
        for (size_t i = 0; i < self->count; i++)
            add_cell(&line, row->cells[i], self->widths[i]);
        while (line.len && line.ptr[line.len - 1] == ' ')
            line.len--;
        terminal_print("%.*s", SLICE_ARG(buffer_slice(&line)));
    }
    buffer_free(&line);
}
