/* shortwire import */
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "gateway/cli/calls/display.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/commands/input.h"
#include "gateway/cli/commands/output.h"
#include "gateway/cli/files/import_watch.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/formats/json/fields.h"
#include "proto/model/values/text.h"

enum { SILENCE_S = 600, REJECTIONS_SHOWN = 20, REPLY_MAX_BYTES = 320 * 1024 * 1024 };

static status_t send_once(const invocation_t *invocation, const input_t *input,
                          import_watch_t *watch, json_t **reply) {
    const char *slash = strrchr(input->name, '/');
    slice_t name = slice_of(slash ? slash + 1 : input->name);
    import_watch_begin(watch);
    call_t call = {
        .method = "POST",
        .path = "/imports",
        .query = {{"dry_run", invocation_flag(invocation, "dry-run")},
                  {"domain", invocation_flag(invocation, "domain")},
                  {"date_order", invocation_flag(invocation, "date-order")},
                  {"encoding", invocation_flag(invocation, "encoding")},
                  {"tenant_id", invocation_flag(invocation, "tenant")},
                  {"import_id", watch->import_id},
                  /* A file's name need not be UTF-8, but a parameter must. */
                  {"name", arena_string(invocation->arena,
                                        text_excerpt(invocation->arena, name, NAME_MAX))},
                  {"rejected_csv", invocation_flag(invocation, "report") ? "true" : NULL}},
        .upload = &(upload_t){input->file, input->name, input->size, 0},
        .content_type = "application/octet-stream",
        .silence_s = SILENCE_S,
        .max_reply_bytes = REPLY_MAX_BYTES,
        .on_tick = import_watch_tick,
        .context = watch,
        .is_cancelled = &watch->is_interrupted};
    status_t status = remote_call(invocation->remote, &call, reply);
    import_watch_end(watch, *reply);
    return status;
}

static status_t send_file(const invocation_t *invocation, const input_t *input,
                          import_watch_t *watch, json_t **reply) {
    status_t status;
    /* A pipe cannot be read again. */
    do
        status = send_once(invocation, input, watch, reply);
    while (status != ST_OK && input->size && !watch->is_interrupted &&
           remote_await_retry(invocation->remote));
    return status;
}

static void print_layout(const json_t *layout) {
    terminal_print("Layout: %s (%s, %s)", reply_text(layout, "name", "?"),
                   reply_text(layout, "format", "?"), reply_text(layout, "encoding", "?"));
    const json_t *ignored = json_object_get(layout, "ignored_columns");
    buffer_t names = {0};
    for (size_t i = 0; i < json_array_size(ignored); i++) {
        buffer_add_text(&names, i ? ", " : "");
        buffer_add_text(&names, json_string_value(json_array_get(ignored, i)));
    }
    if (names.len)
        terminal_print("Ignored columns: %.*s", SLICE_ARG(buffer_slice(&names)));
    buffer_free(&names);
}

/* A spreadsheet's rows fall behind the file's lines at the first cell with a line break. */
static void print_rejection(const json_t *rejection, bool is_table) {
    uint64_t line = reply_count(rejection, "line"), row = reply_count(rejection, "row");
    const char *reason = reply_text(rejection, "reason", "?");
    if (is_table && row != line)
        terminal_notice("row %" PRIu64 ", line %" PRIu64 ": %s", row, line, reason);
    else
        terminal_notice("line %" PRIu64 ": %s", line, reason);
}

static void print_summary(arena_t *arena, const json_t *reply, bool is_dry_run) {
    const json_t *layout = json_object_get(reply, "layout");
    print_layout(layout);
    size_t i;
    const json_t *each;
    json_array_foreach (json_object_get(reply, "samples"), i, each) {
        if (is_dry_run)
            terminal_print("  %.*s -> %s", SLICE_ARG(display_field(arena, each, "short_url")),
                           reply_text(each, "long_url", "?"));
    }
    json_array_foreach (json_object_get(reply, "notes"), i, each) {
        terminal_print("%.*s", SLICE_ARG(slice_of(json_string_value(each))));
    }
    json_array_foreach (json_object_get(reply, "rejected"), i, each) {
        if (i < REJECTIONS_SHOWN)
            print_rejection(each, strcmp(reply_text(layout, "format", ""), "json") != 0);
    }
    terminal_print("%s%" PRIu64 " %s, %" PRIu64 " unchanged, %" PRIu64
                   " skipped as deleted, %" PRIu64 " rejected",
                   is_dry_run ? "Dry run: " : "", reply_count(reply, "created"),
                   is_dry_run ? "to create" : "created", reply_count(reply, "unchanged"),
                   reply_count(reply, "skipped"), reply_count(reply, "rejected_count"));
}

static status_t write_report(output_t *report, json_t *reply) {
    status_t status = output_write(report, slice_of(reply_text(reply, "rejected_csv", "")));
    json_object_del(reply, "rejected_csv");
    return status;
}

static status_t sum_up(const invocation_t *invocation, const json_t *reply) {
    if (!json_is_integer(json_object_get(reply, "created")))
        return problem_set(invocation->problem, ST_BAD_MESSAGE,
                           "the server did not answer as Shortwire does; check --url");
    if (invocation_flag(invocation, "json"))
        terminal_print("%s", json_text(invocation->arena, reply).ptr);
    else
        print_summary(invocation->arena, reply, invocation_flag(invocation, "dry-run"));
    uint64_t rejected = reply_count(reply, "rejected_count");
    uint64_t listed = reply_count(reply, "rejected_csv_rows");
    if (!rejected)
        return ST_OK;
    const char *advice = "correct the rejected rows and import again; no link is made twice";
    const char *report_path = invocation_flag(invocation, "report");
    if (report_path)
        return problem_set(invocation->problem, ST_CORRUPT, "%s. %s lists %s %" PRIu64, advice,
                           report_path, listed < rejected ? "the first" : "all", listed);
    if (rejected > REJECTIONS_SHOWN)
        return problem_set(invocation->problem, ST_CORRUPT, "%s. --report FILE lists them", advice);
    return problem_set(invocation->problem, ST_CORRUPT, "%s", advice);
}

static bool is_the_input(const char *path, const input_t *input) {
    struct stat named, open;
    return stat(path, &named) == 0 && fstat(input->file, &open) == 0 && S_ISREG(open.st_mode) &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

static status_t import(const invocation_t *invocation, const input_t *input,
                       import_watch_t *watch) {
    const char *report_path = invocation_flag(invocation, "report");
    output_t report = {0};
    if (report_path && is_the_input(report_path, input))
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "--report would overwrite the file that is imported; name another");
    if (report_path)
        TRY(output_open(&report, report_path, invocation->arena, invocation->problem));
    json_t *reply = NULL;
    status_t status = send_file(invocation, input, watch, &reply);
    if (status == ST_OK && report_path)
        status = write_report(&report, reply);
    status = output_close(&report, status);
    if (status == ST_OK)
        status = sum_up(invocation, reply);
    json_decref(reply);
    return status;
}

static status_t run(invocation_t *invocation) {
    input_t input;
    status_t status = input_open(&input, invocation->operands[0], invocation->problem);
    import_watch_t watch = {0};
    if (status == ST_OK)
        status = import_watch_open(&watch, invocation);
    if (status == ST_OK)
        status = import(invocation, &input, &watch);
    import_watch_close(&watch);
    input_close(&input);
    return status;
}

const command_t import_command = {
    .name = "import",
    .summary = "Bring links in from another service's export, a spreadsheet or a list",
    .operands = "FILE|-",
    .examples = "--dry-run bitly.csv\n--domain go.example --report rejected.csv links.csv\n"
                "- < urls.txt",
    .flags = {{"dry-run", NULL, "Only say what would happen"},
              {"domain", "HOST", "For links on none of your domains; the default one unless given"},
              {"date-order", "day-first|month-first",
               "How to read 05/06/2022, if the file does not show"},
              {"encoding", "NAME", "Such as windows-1250, for a file that is not UTF-8"},
              {"report", "FILE",
               "Write the rejected rows there, with their numbers and causes, as CSV"},
              {"tenant", "ID", "For the operator: the tenant to act in"},
              {"json", NULL, "Print the server's report as JSON"}},
    .is_remote = true,
    .run = run,
};
