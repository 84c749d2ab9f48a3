#include "gateway/cli/terminal/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proto/model/values/text.h"

enum { USUAL_WIDTH = 80, REPLACEMENT_CHARACTER = 0xfffd };

static bool shows_status;

static bool steers_terminal(int32_t point) {
    return point < ' ' || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

void terminal_add_text(buffer_t *out, slice_t text) {
    for (;;) {
        size_t plain = 0;
        while (plain < text.len && text.ptr[plain] >= ' ' && text.ptr[plain] <= '~')
            plain++;
        buffer_add(out, slice_head(text, plain));
        slice_t from_character = text = slice_skip(text, plain);
        if (!text.len)
            return;
        int32_t point = text_take_character(&text);
        if (steers_terminal(point))
            buffer_printf(out, "\\u%04x", (unsigned)point);
        else if (point == REPLACEMENT_CHARACTER)
            buffer_add_text(out, "\uFFFD");
        else
            buffer_add(out, slice_head(from_character, from_character.len - text.len));
    }
}

__attribute__((format(printf, 2, 0))) static void write_line(FILE *file, const char *format,
                                                             va_list arguments) {
    buffer_t raw = {0}, line = {0};
    buffer_vprintf(&raw, format, arguments);
    terminal_add_text(&line, buffer_slice(&raw));
    buffer_add_byte(&line, '\n');
    terminal_clear_status();
    fwrite(line.ptr, 1, line.len, file);
    buffer_free(&raw);
    buffer_free(&line);
}

void terminal_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stdout, format, arguments);
    va_end(arguments);
}

void terminal_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(stderr, format, arguments);
    va_end(arguments);
}

status_t terminal_flush(FILE *file, const char *name, problem_t *problem) {
    if (fflush(file) == 0 && !ferror(file))
        return ST_OK;
    return problem_set(problem, ST_STORAGE, "cannot write to %s: %s", name, strerror(errno));
}

static size_t width_of(int descriptor) {
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || slice_is(slice_of(getenv("TERM")), "dumb"))
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

size_t terminal_output_width(void) {
    return width_of(STDOUT_FILENO);
}

size_t terminal_status_width(void) {
    return width_of(STDERR_FILENO);
}

void terminal_show_status(slice_t text) {
    size_t width = terminal_status_width();
    if (!width)
        return;
    /* A line that wrapped could not be redrawn. */
    fprintf(stderr, "\r%.*s\033[K", SLICE_ARG(slice_head(text, width - 1)));
    shows_status = true;
}

void terminal_clear_status(void) {
    if (shows_status)
        fputs("\r\033[K", stderr);
    shows_status = false;
}
