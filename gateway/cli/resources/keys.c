/* shortwire keys and shortwire whoami */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/terminal/terminal.h"

static void show_new_key(const invocation_t *invocation, json_t *key) {
    terminal_notice(
        "Key %s may use %.*s. It is shown only this once:", reply_text(key, "key_id", "?"),
        SLICE_ARG(display_value(invocation->arena, json_object_get(key, "scopes"))));
    terminal_print("%s", reply_text(key, "key", ""));
}

/* clang-format off */
const command_t key_commands[] = {
    {.name = "keys list",
     .summary = "List a tenant's API keys",
     .examples = "\n--tenant k3x9q2m7w1ab",
     .fields = {TENANT_FIELD},
     LISTS(.path = "/keys", .plural = "keys",
           .columns = {{"ID", .fields = "key_id"}, {"NAME", .fields = "name", .may_cut = true},
                       {"CREATED", .fields = "created_at"}, {"REVOKED", .fields = "revoked_at"},
                       {"SCOPES", .fields = "scopes"}})},
    {.name = "keys create",
     .summary = "Issue an API key, and print it",
     .operands = "NAME",
     .examples = "website > website.key\nreports --scopes links:read,stats:read --tenant k3x9q2m7w1ab",
     .fields = {{{"scopes", "A,B", "links:read, links:write and stats:read unless given; also links:delete, "
                                   "domains:write, keys:write, audit:read"}, "scopes", FIELD_LIST},
                TENANT_FIELD},
     CALLS(.method = "POST", .path = "/keys", .last_operand = "name", .show = show_new_key)},
    {.name = "keys revoke",
     .summary = "Revoke an API key",
     .operands = "ID",
     .examples = "Zt4k9Qm2xA",
     CALLS(.method = "DELETE", .path = "/keys/{}", .done = "Revoked the key")},
    {.name = "whoami",
     .summary = "Show the key's tenant, scopes and quota use",
     .examples = "\n--tenant k3x9q2m7w1ab",
     .fields = {TENANT_FIELD},
     CALLS(.path = "/me")},
    {0},
};
/* clang-format on */
