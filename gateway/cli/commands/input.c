#include "gateway/cli/commands/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"

enum { BLOCK_BYTES = 256 * 1024 };

static status_t cannot_read(const input_t *self, problem_t *problem) {
    return problem_set(problem, ST_STORAGE, "cannot read %s: %s", self->name, strerror(errno));
}

status_t input_open(input_t *self, const char *path, problem_t *problem) {
    bool is_standard = strcmp(path, "-") == 0;
    *self = (input_t){.name = is_standard ? "standard input" : path,
                      .file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat info;
    if (self->file < 0 || fstat(self->file, &info) != 0)
        return cannot_read(self, problem);
    self->size = S_ISREG(info.st_mode) ? (uint64_t)info.st_size : 0;
    buffer_reserve(&self->block, BLOCK_BYTES);
    buffer_reserve(&self->line, INPUT_LINE_MAX_BYTES);
    return ST_OK;
}

void input_close(input_t *self) {
    if (self->file > STDIN_FILENO)
        close(self->file);
    buffer_free(&self->block);
    buffer_free(&self->line);
}

/* Leaves nothing unread if nothing came in time. */
static status_t read_block(input_t *self, int64_t until_ms, problem_t *problem) {
    int64_t wait_ms = until_ms - clock_steady_ms();
    struct pollfd ready = {.fd = self->file, .events = POLLIN};
    if (poll(&ready, 1, wait_ms > 0 ? (int)wait_ms : 0) <= 0)
        return ST_OK;
    ssize_t len = read(self->file, self->block.ptr, BLOCK_BYTES);
    if (len < 0)
        return errno == EINTR || errno == EAGAIN ? ST_OK : cannot_read(self, problem);
    self->unread = slice_at(self->block.ptr, (size_t)len);
    self->has_ended = len == 0;
    return ST_OK;
}

static status_t check_first_line(const input_t *self, slice_t *line, problem_t *problem) {
    if (slice_starts_with(*line, SLICE("\x1f\x8b")) ||
        slice_starts_with(*line, SLICE("\x28\xb5\x2f\xfd")) ||
        slice_starts_with(*line, SLICE("PK\x03\x04")))
        return problem_set(problem, ST_CORRUPT,
                           "%s is compressed; unpack it into a pipe and give - as the file",
                           self->name);
    if (slice_starts_with(*line, SLICE("\xff\xfe")) || slice_starts_with(*line, SLICE("\xfe\xff")))
        return problem_set(problem, ST_CORRUPT, "%s is UTF-16; convert it with iconv -f UTF-16",
                           self->name);
    if (slice_starts_with(*line, SLICE("\xef\xbb\xbf")))
        *line = slice_skip(*line, 3);
    return ST_OK;
}

status_t input_next_line(input_t *self, int64_t until_ms, slice_t *line, problem_t *problem) {
    *line = (slice_t){0};
    for (bool is_whole = false; !is_whole;) {
        if (!self->unread.len && !self->has_ended)
            TRY(read_block(self, until_ms, problem));
        size_t len = self->unread.len;
        if (!len && !(self->has_ended && self->line.len))
            return ST_OK;
        slice_t part = slice_cut(&self->unread, '\n');
        buffer_add(&self->line, slice_head(part, INPUT_LINE_MAX_BYTES - self->line.len));
        self->offset += len - self->unread.len;
        is_whole = part.len < len || self->has_ended;
    }
    *line = buffer_slice(&self->line);
    self->line.len = 0;
    if (self->has_begun)
        return ST_OK;
    self->has_begun = true;
    return check_first_line(self, line, problem);
}
