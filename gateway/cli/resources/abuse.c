/* shortwire revoke and shortwire decisions */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"

/* clang-format off */
#define CAUSE_FIELDS \
    {{"reason", "TEXT", "Required, such as phishing or malware; for legal, visitors get 451"}, "reason", FIELD_TEXT}, \
    {{"source", "TEXT", "Who asked for it (default: operator)"}, "source", FIELD_TEXT}, \
    {{"effective-at", "TIME", "When it begins; at once unless given"}, "effective_at", FIELD_TEXT}

const command_t abuse_commands[] = {
    {.name = "revoke list",
     .summary = "List the revoked links and hosts",
     .examples = "\n--all --json",
     LISTS(.path = "/revocations", .plural = "revocations",
           .columns = {{"LINK", .link = "code"}, {"HOST", .fields = "host"},
                       {"FROM", .fields = "effective_at"}, {"SOURCE", .fields = "source", .may_cut = true},
                       {"REASON", .fields = "reason", .may_cut = true}})},
    {.name = "revoke link",
     .summary = "Take a link down, whoever owns it",
     .operands = "CODE|SHORT_URL",
     .examples = "https://sho.rt/Xk3p9Qa --reason phishing\nspring --reason legal --source 'court order 17'",
     .fields = {CAUSE_FIELDS, DOMAIN_FIELD},
     CALLS(.method = "POST", .path = "/revocations", .names_link = true, .last_operand = "short_url",
           .done = "Revoked")},
    {.name = "revoke host",
     .summary = "Take down every link to a host or its subdomains",
     .operands = "HOST",
     .examples = "evil.example --reason malware",
     .fields = {CAUSE_FIELDS},
     CALLS(.method = "POST", .path = "/revocations", .last_operand = "host",
           .done = "Revoked the links to")},
    {.name = "revoke lift",
     .summary = "Undo the revocation of a link",
     .operands = "CODE|SHORT_URL",
     .examples = "spring",
     .fields = {DOMAIN_FIELD},
     CALLS(.method = "DELETE", .path = "/revocations/{}", .names_link = true,
           .done = "Lifted the revocation of")},
    {.name = "revoke lift-host",
     .summary = "Undo the revocation of a host",
     .operands = "HOST",
     .examples = "evil.example",
     CALLS(.method = "DELETE", .path = "/revocations/hosts/{}", .done = "Lifted the revocation of")},
    {.name = "decisions list",
     .summary = "List what feeds and visitors' reports have flagged",
     .examples = "--verdict pending\n--code spring --json",
     .fields = {{{"verdict", "VERDICT", "Only pending, revoked or cleared ones"}, "verdict", FIELD_QUERY},
                {{"feed", "NAME", "Only from this feed; report for visitors' reports"}, "feed", FIELD_QUERY},
                {{"code", "CODE|SHORT_URL", "Only about this link"}, "code", FIELD_QUERY},
                DOMAIN_FIELD, TENANT_FIELD},
     LISTS(.path = "/abuse-decisions", .plural = "decisions",
           .columns = {{"ID", .fields = "decision_id"}, {"LINK", .link = "code"},
                       {"VERDICT", .fields = "verdict"}, {"FEED", .fields = "feed"},
                       {"DESTINATION", .fields = "url", .may_cut = true},
                       {"NOTE", .fields = "note", .may_cut = true}})},
    {.name = "decisions review",
     .summary = "Revoke a flagged link, clear it, or let it wait again",
     .operands = "ID revoked|cleared|pending",
     .examples = "ggGBAqZzcHJpbmcCz3q8 revoked",
     CALLS(.method = "PATCH", .path = "/abuse-decisions/{}", .last_operand = "verdict")},
    {.name = "decisions undo",
     .summary = "Take back the last verdict, and what it did to the link",
     .operands = "ID",
     .examples = "ggGBAqZzcHJpbmcCz3q8",
     CALLS(.method = "POST", .path = "/abuse-decisions/{}/undo")},
    {0},
};
/* clang-format on */
