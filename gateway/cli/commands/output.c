#include "gateway/cli/commands/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gateway/cli/terminal/terminal.h"

static status_t cannot_write(const output_t *self) {
    return problem_set(self->problem, ST_STORAGE, "cannot write to %s: %s", self->name,
                       strerror(errno));
}

status_t output_open(output_t *self, const char *path, arena_t *arena, problem_t *problem) {
    *self = (output_t){.name = "standard output", .problem = problem, .file = stdout};
    struct stat info;
    if (path && strcmp(path, "-") != 0) {
        self->path = path;
        self->is_draft = lstat(path, &info) != 0 || S_ISREG(info.st_mode);
        self->name = self->is_draft ? arena_printf(arena, "%s.part", path).ptr : path;
        self->file = fopen(self->name, self->is_draft ? "wxe" : "we");
    }
    if (!self->file && errno == EEXIST)
        return problem_set(problem, ST_STORAGE,
                           "%s is there from an export that is unfinished or still running; move "
                           "or delete it first",
                           self->name);
    if (!self->file)
        return cannot_write(self);
    self->is_file = fstat(fileno(self->file), &info) == 0 && S_ISREG(info.st_mode);
    return ST_OK;
}

status_t output_write(output_t *self, slice_t bytes) {
    if (bytes.len)
        fwrite(bytes.ptr, 1, bytes.len, self->file);
    TRY(terminal_flush(self->file, self->name, self->problem));
    self->has_content |= bytes.len > 0;
    return ST_OK;
}

status_t output_close(output_t *self, status_t status) {
    if (!self->path)
        return status;
    if (status == ST_OK && self->is_draft && fsync(fileno(self->file)) != 0)
        status = cannot_write(self);
    if (fclose(self->file) != 0 && status == ST_OK)
        status = cannot_write(self);
    if (status == ST_OK && self->is_draft && rename(self->name, self->path) != 0)
        status = cannot_write(self);
    if (status != ST_OK && self->is_draft && !self->has_content)
        unlink(self->name);
    return status;
}
