/* shortwire audit */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"

static slice_t gist_of(arena_t *arena, const json_t *created) {
    static const char *const fields[] = {"long_url", "name", "reason", "url"};
    slice_t text = {0};
    for (size_t i = 0; i < sizeof fields / sizeof *fields && !text.len; i++)
        text = display_value(arena, json_object_get(created, fields[i]));
    return text;
}

static slice_t changes_of(arena_t *arena, json_t *entry) {
    json_t *before = json_object_get(entry, "before"), *after = json_object_get(entry, "after");
    if (!json_is_object(before))
        return gist_of(arena, after);
    slice_t text = SLICE("");
    const char *name;
    json_t *value;
    json_object_foreach (after, name, value) {
        if (!json_equal(value, json_object_get(before, name)))
            text = arena_printf(arena, "%.*s%s%s=%.*s", SLICE_ARG(text), text.len ? " " : "", name,
                                SLICE_ARG(display_value(arena, value)));
    }
    return text;
}

/* clang-format off */
const command_t audit_commands[] = {
    {.name = "audit",
     .summary = "List who changed what, newest first",
     .examples = "\n--code spring\n--action key.create --tenant k3x9q2m7w1ab --json",
     .fields = {{{"code", "CODE", "Only this link's history"}, "code", FIELD_QUERY},
                {{"action", "ACTION", "Only this action, such as link.update"}, "action", FIELD_QUERY},
                {{"actor", "KEY_ID", "Only changes by this key, or by admin"}, "actor", FIELD_QUERY},
                DOMAIN_FIELD, TENANT_FIELD},
     LISTS(.path = "/audit", .plural = "entries",
           .columns = {{"TIME", .fields = "at"}, {"ACTOR", .fields = "actor_name actor", .may_cut = true},
                       {"ACTION", .fields = "action"},
                       {"SUBJECT", .link = "subject_code", .fields = "subject_id domain"},
                       {"CHANGE", .cell = changes_of, .may_cut = true}})},
    {0},
};
/* clang-format on */
