/* shortwire clicks export */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/cli/clicks/commands.h"
#include "gateway/cli/clicks/stream.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"

typedef struct {
    problem_t *problem;
    const char *path; /* NULL for standard output */
    const char *name; /* of what is being written */
    bool is_draft;    /* which takes the path's place once it is whole */
    FILE *file;
    bool shows_progress;
    progress_t progress;
    buffer_t text;
    uint64_t count;
} export_t;

static status_t cannot_write(const export_t *self) {
    return problem_set(self->problem, ST_STORAGE, "cannot write to %s: %s", self->name,
                       strerror(errno));
}

static status_t open_output(export_t *self, arena_t *arena) {
    if (!self->path) {
        self->name = "standard output";
        self->file = stdout;
        return ST_OK;
    }
    struct stat info;
    self->is_draft = lstat(self->path, &info) != 0 || S_ISREG(info.st_mode);
    self->name = self->is_draft ? arena_printf(arena, "%s.part", self->path).ptr : self->path;
    self->file = fopen(self->name, self->is_draft ? "wxe" : "we");
    if (!self->file && errno == EEXIST)
        return problem_set(self->problem, ST_STORAGE,
                           "%s is there from an export that is unfinished or still running; move "
                           "or delete it first",
                           self->name);
    return self->file ? ST_OK : cannot_write(self);
}

static status_t write_lines(void *context, slice_t lines) {
    export_t *self = context;
    self->text.len = 0;
    uint64_t count = click_lines_add(&self->text, lines);
    fwrite(self->text.ptr, 1, self->text.len, self->file);
    TRY(terminal_flush(self->file, self->name, self->problem));
    self->count += count;
    if (self->shows_progress)
        progress_show(&self->progress, 0, "%" PRIu64 " clicks", self->count);
    return ST_OK;
}

/* `status` is that of the export so far. */
static status_t close_output(export_t *self, status_t status) {
    if (!self->path)
        return status;
    if (status == ST_OK && self->is_draft && fsync(fileno(self->file)) != 0)
        status = cannot_write(self);
    if (fclose(self->file) != 0 && status == ST_OK)
        status = cannot_write(self);
    if (status == ST_OK && self->is_draft && rename(self->name, self->path) != 0)
        status = cannot_write(self);
    if (status != ST_OK && self->is_draft && !self->count)
        unlink(self->name);
    return status;
}

static status_t run(invocation_t *invocation) {
    export_t self = {.problem = invocation->problem, .path = invocation_flag(invocation, "output")};
    if (slice_is(slice_of(self.path), "-"))
        self.path = NULL;
    TRY(open_output(&self, invocation->arena));
    /* What comes out of a pipe may well land on the same terminal. */
    struct stat info;
    self.shows_progress = fstat(fileno(self.file), &info) == 0 && S_ISREG(info.st_mode);
    click_stream_t stream = {.from = invocation_flag(invocation, "from"),
                             .to = invocation_flag(invocation, "to"),
                             .take = write_lines,
                             .context = &self};
    status_t status = close_output(&self, click_stream_read(&stream, invocation));
    buffer_free(&self.text);
    if (status != ST_OK && self.count)
        return problem_set(self.problem, status,
                           "the export is incomplete: %s. %" PRIu64
                           " clicks went to %s; --after %s exports the rest",
                           self.problem->detail, self.count, self.name, stream.cursor);
    if (status == ST_OK && self.path)
        terminal_notice("Exported %" PRIu64 " click%s to %s", self.count,
                        self.count == 1 ? "" : "s", self.path);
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
