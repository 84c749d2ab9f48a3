/* shortwire sign-in */
#include "gateway/cli/command_list.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"

static status_t run(invocation_t *invocation) {
    json_t *reply;
    TRY(remote_call_with_retries(invocation->remote,
                                 &(call_t){.method = "POST", .path = "/sessions/links"}, &reply));
    terminal_print("%s", reply_text(reply, "url", ""));
    json_decref(reply);
    return ST_OK;
}

const command_t sign_in_command = {
    .name = "sign-in",
    .summary = "Print a link that signs one browser in to the dashboard",
    .examples = "\n--data /var/lib/shortwire",
    .is_remote = true,
    .run = run,
};
