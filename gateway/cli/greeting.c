#include "gateway/cli/greeting.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "gateway/cli/remote/signpost.h"
#include "gateway/cli/secrets.h"

static void add_shell_quoted(buffer_t *out, const char *text) {
    buffer_add_byte(out, '\'');
    for (; *text; text++)
        buffer_add(out, *text == '\'' ? SLICE("'\\''") : slice_at(text, 1));
    buffer_add_byte(out, '\'');
}

void greeting_print(const settings_t *settings, slice_t base_url) {
    arena_t arena = {0};
    const char *key_path = admin_key_path(settings, &arena);
    char absolute[PATH_MAX];
    /* The line goes to the listener, since the base URL may not lead here yet. */
    const char *listener = signpost_url(&arena, settings->listen);

    buffer_t text = {0};
    buffer_printf(&text,
                  "Shortwire is ready at %.*s\n\nShorten a URL:\n\n  curl -sS -H \"Authorization: "
                  "Bearer $(cat ",
                  SLICE_ARG(base_url));
    add_shell_quoted(&text, realpath(key_path, absolute) ? absolute : key_path);
    buffer_printf(
        &text,
        ")\" -H 'Content-Type: application/json' -d '{\"long_url\": \"https://example.com/\"}' "
        "%s/api/v1/shorten\n\n",
        listener);
    fwrite(text.ptr, 1, text.len, stdout);
    fflush(stdout);
    buffer_free(&text);
    arena_free(&arena);
}
