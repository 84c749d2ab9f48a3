#include "gateway/main/node/banner.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "gateway/cli/remote/secrets.h"
#include "gateway/http/listeners.h"
#include "proto/model/accounts/api_key.h"

static void add_shell_quoted(buffer_t *out, const char *text) {
    buffer_add_byte(out, '\'');
    for (; *text; text++)
        buffer_add(out, *text == '\'' ? SLICE("'\\''") : slice_at(text, 1));
    buffer_add_byte(out, '\'');
}

/* A cookie belongs to one host, so the link is for the site's own. */
static void add_sign_in_link(buffer_t *out, arena_t *arena, client_t *client, slice_t base_url,
                             const char *listener) {
    enum { TIMEOUT_MS = 2000 };
    session_swap_t swap = {.begun = {SLICE(ADMIN_KEY_ID),
                                     client_cluster(client, arena).admin_key_hash,
                                     .is_ticket = true}};
    slice_t secret = session_make(&swap.begun, arena, clock_wall_ms());
    if (client_ask(client, arena, &EXCHANGE(SESSION_SWAP, &swap, NULL), TIMEOUT_MS, NULL) != ST_OK)
        return;
    buffer_printf(out, "Open the dashboard (this link works once, for %d minutes):\n\n  %s\n\n",
                  (int)(TICKET_LIFE_MS / MINUTE_MS), ticket_url(arena, base_url, secret).ptr);
    if (!url_is_loopback(arena, base_url) || !url_is_loopback(arena, slice_of(listener)))
        buffer_printf(out, "If %.*s does not lead here, put %s in its place.\n\n",
                      SLICE_ARG(base_url), listener);
}

void banner_print(const settings_t *settings, slice_t base_url, client_t *client) {
    arena_t arena = {0};
    const char *key_path = admin_key_path(settings, &arena);
    char absolute[PATH_MAX];
    /* The curl line goes to the listener, since the base URL may not lead here yet. */
    const char *listener = listen_local_url(&arena, listen_first(settings));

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
    if (strcmp(settings->dashboard, "on") == 0)
        add_sign_in_link(&text, &arena, client, base_url, listener);
    fwrite(text.ptr, 1, text.len, stdout);
    fflush(stdout);
    buffer_free(&text);
    arena_free(&arena);
}
