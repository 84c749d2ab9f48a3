/* shortwire import. The server takes the file no faster than it stores it, so the upload is the
 * progress. */
#include <inttypes.h>
#include <sys/stat.h>

#include "gateway/cli/command_list.h"
#include "gateway/cli/commands/input.h"
#include "gateway/cli/commands/output.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/formats/json/fields.h"
#include "gateway/formats/link_lines.h"

enum { SILENCE_S = 600, REJECTIONS_SHOWN = 20, BYTES_A_MB = 1000000 };

typedef struct {
    upload_t upload;
    progress_t progress;
} import_t;

static void show_progress(void *context) {
    import_t *self = context;
    progress_show(&self->progress, self->upload.sent, "%.1f MB",
                  (double)self->upload.sent / BYTES_A_MB);
}

static status_t send_file(const invocation_t *invocation, const input_t *input, json_t **reply) {
    import_t self = {{input->file, input->name, input->size, 0}, {.total = input->size}};
    call_t call = {.method = "POST",
                   .path = "/imports",
                   .query = {{"dry_run", invocation_flag(invocation, "dry-run")},
                             {"domain", invocation_flag(invocation, "domain")},
                             {"date_order", invocation_flag(invocation, "date-order")},
                             {"encoding", invocation_flag(invocation, "encoding")},
                             {"tenant_id", invocation_flag(invocation, "tenant")}},
                   .upload = &self.upload,
                   .content_type = "application/octet-stream",
                   .silence_s = SILENCE_S,
                   .on_tick = show_progress,
                   .context = &self};
    /* A pipe cannot be read again. */
    return (input->size ? remote_call_with_retries : remote_call)(invocation->remote, &call, reply);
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

static void print_summary(const json_t *reply, bool is_dry_run) {
    print_layout(json_object_get(reply, "layout"));
    size_t i;
    const json_t *each;
    json_array_foreach (json_object_get(reply, "samples"), i, each) {
        if (is_dry_run)
            terminal_print("  %s -> %s", reply_text(each, "short_url", "?"),
                           reply_text(each, "long_url", "?"));
    }
    json_array_foreach (json_object_get(reply, "notes"), i, each) {
        terminal_print("%.*s", SLICE_ARG(slice_of(json_string_value(each))));
    }
    json_array_foreach (json_object_get(reply, "rejected"), i, each) {
        if (i < REJECTIONS_SHOWN)
            terminal_notice("line %" PRIu64 ": %s", reply_count(each, "line"),
                            reply_text(each, "reason", "?"));
    }
    terminal_print("%s%" PRIu64 " %s, %" PRIu64 " unchanged, %" PRIu64
                   " skipped as deleted, %" PRIu64 " rejected",
                   is_dry_run ? "Dry run: " : "", reply_count(reply, "created"),
                   is_dry_run ? "to create" : "created", reply_count(reply, "unchanged"),
                   reply_count(reply, "skipped"), reply_count(reply, "rejected_count"));
}

static status_t write_report(output_t *report, arena_t *arena, const json_t *rejected) {
    buffer_t text = {0};
    buffer_add_text(&text, "line,reason\r\n");
    for (size_t i = 0; i < json_array_size(rejected); i++) {
        const json_t *each = json_array_get(rejected, i);
        buffer_t reason = {0};
        terminal_add_text(&reason, slice_of(reply_text(each, "reason", "")));
        buffer_printf(&text, "%" PRIu64 ",", reply_count(each, "line"));
        export_add_cell(&text, arena, buffer_slice(&reason));
        buffer_add_text(&text, "\r\n");
        buffer_free(&reason);
    }
    status_t status = output_write(report, buffer_slice(&text));
    buffer_free(&text);
    return status;
}

static status_t sum_up(const invocation_t *invocation, const json_t *reply) {
    if (!json_is_integer(json_object_get(reply, "created")))
        return problem_set(invocation->problem, ST_BAD_MESSAGE,
                           "the server did not answer as Shortwire does; check --url");
    if (invocation_flag(invocation, "json"))
        terminal_print("%s", json_text(invocation->arena, reply).ptr);
    else
        print_summary(reply, invocation_flag(invocation, "dry-run"));
    uint64_t rejected = reply_count(reply, "rejected_count");
    size_t listed = json_array_size(json_object_get(reply, "rejected"));
    if (!rejected)
        return ST_OK;
    const char *advice = "correct the rejected rows and import again; no link is made twice";
    if (rejected > REJECTIONS_SHOWN)
        return problem_set(invocation->problem, ST_CORRUPT, "%s. --report FILE lists %s%zu", advice,
                           listed < rejected ? "the first " : "all ", listed);
    return problem_set(invocation->problem, ST_CORRUPT, "%s", advice);
}

static bool is_the_input(const char *path, const input_t *input) {
    struct stat named, open;
    return stat(path, &named) == 0 && fstat(input->file, &open) == 0 && S_ISREG(open.st_mode) &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

static status_t import(const invocation_t *invocation, const input_t *input) {
    const char *report_path = invocation_flag(invocation, "report");
    output_t report = {0};
    if (report_path && is_the_input(report_path, input))
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "--report would overwrite the file that is imported; name another");
    if (report_path)
        TRY(output_open(&report, report_path, invocation->arena, invocation->problem));
    json_t *reply = NULL;
    status_t status = send_file(invocation, input, &reply);
    if (status == ST_OK && report_path)
        status = write_report(&report, invocation->arena, json_object_get(reply, "rejected"));
    status = output_close(&report, status);
    if (status == ST_OK)
        status = sum_up(invocation, reply);
    json_decref(reply);
    return status;
}

static status_t run(invocation_t *invocation) {
    input_t input;
    status_t status = input_open(&input, invocation->operands[0], invocation->problem);
    if (status == ST_OK)
        status = import(invocation, &input);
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
              {"report", "FILE", "Write the rejected rows' lines and causes there, as CSV"},
              {"tenant", "ID", "For the operator: the tenant to act in"},
              {"json", NULL, "Print the server's report as JSON"}},
    .is_remote = true,
    .run = run,
};
