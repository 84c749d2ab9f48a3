/* shortwire clicks export */
#include <inttypes.h>

#include "gateway/cli/clicks/stream.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/commands/output.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"

typedef struct {
    output_t output;
    progress_t progress;
    buffer_t text;
    uint64_t count;
} export_t;

static status_t write_lines(void *context, slice_t lines) {
    export_t *self = context;
    self->text.len = 0;
    uint64_t count = click_lines_add(&self->text, lines);
    TRY(output_write(&self->output, buffer_slice(&self->text)));
    self->count += count;
    if (self->output.is_file)
        progress_show(&self->progress, 0, "%" PRIu64 " clicks", self->count);
    return ST_OK;
}

static status_t run(invocation_t *invocation) {
    export_t self = {0};
    TRY(output_open(&self.output, invocation_flag(invocation, "output"), invocation->arena,
                    invocation->problem));
    click_stream_t stream = {.from = invocation_flag(invocation, "from"),
                             .to = invocation_flag(invocation, "to"),
                             .take = write_lines,
                             .context = &self};
    status_t status = output_close(&self.output, click_stream_read(&stream, invocation));
    buffer_free(&self.text);
    if (status != ST_OK && self.count)
        return problem_set(invocation->problem, status,
                           "the export is incomplete: %s. %" PRIu64
                           " clicks went to %s; --after %s exports the rest",
                           invocation->problem->detail, self.count, self.output.name,
                           stream.cursor);
    if (status == ST_OK && self.output.path)
        terminal_notice("Exported %" PRIu64 " click%s to %s", self.count,
                        self.count == 1 ? "" : "s", self.output.path);
    return status;
}

const command_t clicks_export_command = {
    .name = "clicks export",
    .summary = "Write the stored clicks as NDJSON",
    .examples = "--output clicks.ndjson\n--from 2031-05-01 --to 2031-05-31 | gzip > may.ndjson.gz",
    .flags = {{"output", "FILE", "Where to write; standard output unless given"},
              {"from", "TIME", "Only clicks from this UTC day or time on"},
              {"to", "TIME", "Only clicks through this UTC day, or before this time"},
              CLICK_STREAM_FLAGS},
    .is_remote = true,
    .run = run,
};
