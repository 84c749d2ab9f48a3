/* shortwire clicks tail */
#include "gateway/cli/clicks/stream.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"

static void print_for_people(slice_t line) {
    json_t *click = json_loadb(line.ptr, line.len, 0, NULL);
    const char *domain = reply_text(click, "domain", "");
    const char *referrer = reply_text(click, "referrer_host", "");
    terminal_print("%s  %-5s  %-7s  %-2s  %s/%s%s%s", reply_text(click, "occurred_at", "-"),
                   reply_text(click, "traffic_class", "-"), reply_text(click, "device_class", "-"),
                   reply_text(click, "country", "-"), domain, reply_text(click, "code", ""),
                   referrer[0] ? "  from " : "", referrer);
    json_decref(click);
}

static status_t print_lines(void *context, slice_t lines) {
    invocation_t *invocation = context;
    if (invocation_flag(invocation, "json")) {
        buffer_t text = {0};
        click_lines_add(&text, lines);
        fwrite(text.ptr, 1, text.len, stdout);
        buffer_free(&text);
    } else {
        while (lines.len)
            print_for_people(slice_cut(&lines, '\n'));
    }
    return terminal_flush(stdout, "standard output", invocation->problem);
}

static status_t run(invocation_t *invocation) {
    click_stream_t stream = {.follows = true, .take = print_lines, .context = invocation};
    status_t status = click_stream_read(&stream, invocation);
    if (!stream.cursor[0])
        return status;
    return problem_set(invocation->problem, status, "%s. Go on with --after %s",
                       invocation->problem->detail, stream.cursor);
}

const command_t clicks_tail_command = {
    .name = "clicks tail",
    .summary = "Show clicks as they arrive",
    .examples = "\n--code spring\n--json --after 1204-17",
    .flags = {{"json", NULL, "Print NDJSON, as export does"}, CLICK_STREAM_FLAGS},
    .is_remote = true,
    .run = run,
};
