/* shortwire clicks rebuild */
#include "gateway/cli/command_list.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"

/* The server answers within an hour. */
enum { REBUILD_SILENCE_S = 2 * 3600 };

static void show_progress(void *context) {
    progress_show(context, 0, "rebuilding");
}

static status_t run(invocation_t *invocation) {
    progress_t progress = {0};
    call_t call = {.method = "POST",
                   .path = "/rollups/rebuild",
                   .silence_s = REBUILD_SILENCE_S,
                   .on_tick = show_progress,
                   .context = &progress};
    json_t *reply;
    TRY(remote_call_with_retries(invocation->remote, &call, &reply));
    const char *first_day = reply_text(reply, "rebuilt_from", NULL);
    if (first_day)
        terminal_print("Rebuilt the rollups from %s on. Earlier days were kept as they were.",
                       first_day);
    else
        terminal_print("Rebuilt the rollups.");
    json_decref(reply);
    return ST_OK;
}

const command_t clicks_rebuild_command = {
    .name = "clicks rebuild",
    .summary = "Compute all stats anew from the stored clicks",
    .examples = "\n--data /var/lib/shortwire",
    .is_remote = true,
    .run = run,
};
