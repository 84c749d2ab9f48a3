/* shortwire keys and shortwire whoami */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/terminal/terminal.h"

static void show_new_key(const invocation_t *invocation, json_t *key) {
    const char *end = reply_text(key, "expires_at", NULL);
    terminal_notice(
        "Key %s may use %.*s%s%s. It is shown only this once:", reply_text(key, "key_id", "?"),
        SLICE_ARG(display_value(invocation->arena, json_object_get(key, "scopes"))),
        end ? " until " : "", end ? end : "");
    terminal_print("%s", reply_text(key, "key", ""));
}

static void show_revoked(const invocation_t *invocation, json_t *reply) {
    (void)reply;
    terminal_print("Revoked the key %s%s", invocation->operands[0],
                   invocation_flag(invocation, "keep-issued") ? "" : ", and any that it issued");
}

static slice_t issuer_of(arena_t *arena, json_t *key) {
    return display_value(arena, json_object_get(json_object_get(key, "created_by"), "key_id"));
}

/* clang-format off */
const command_t key_commands[] = {
    {.name = "keys list",
     .summary = "List a tenant's API keys",
     .examples = "\n--tenant k3x9q2m7w1ab",
     .fields = {TENANT_FIELD},
     LISTS(.path = "/keys", .plural = "keys",
           .columns = {{"ID", .fields = "key_id"}, {"NAME", .fields = "name", .may_cut = true},
                       {"CREATED", .fields = "created_at"}, {"CREATED BY", .cell = issuer_of},
                       {"EXPIRES", .fields = "expires_at"}, {"REVOKED", .fields = "revoked_at"},
                       {"SCOPES", .fields = "scopes"}})},
    {.name = "keys create",
     .summary = "Issue an API key, and print it",
     .operands = "NAME",
     .examples = "website > website.key\nreports --scopes links:read,stats:read --tenant k3x9q2m7w1ab",
     .fields = {{{"scopes", "A,B", "links:read, links:write and stats:read unless given; also links:delete, "
                                   "domains:write, keys:write, audit:read"}, "scopes", FIELD_LIST},
                {{"expires-at", "TIME", "When it stops working: a time, or the end of a UTC day"}, "expires_at", FIELD_TEXT},
                TENANT_FIELD},
     CALLS(.method = "POST", .path = "/keys", .last_operand = "name", .show = show_new_key)},
    {.name = "keys revoke",
     .summary = "Revoke an API key, and the keys that it issued",
     .operands = "ID",
     .examples = "Zt4k9Qm2xA\nZt4k9Qm2xA --keep-issued",
     .fields = {{{"keep-issued", NULL, "Let the keys that it issued go on working"}, "keep_issued", FIELD_QUERY},
                TENANT_FIELD},
     CALLS(.method = "DELETE", .path = "/keys/{}", .show = show_revoked)},
    {.name = "whoami",
     .summary = "Show the key's tenant, scopes and quota use",
     .examples = "\n--tenant k3x9q2m7w1ab",
     .fields = {TENANT_FIELD},
     CALLS(.path = "/me")},
    {0},
};
/* clang-format on */
