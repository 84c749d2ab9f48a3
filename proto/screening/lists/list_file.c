#include "proto/screening/lists/list_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/memory.h"
#include "proto/screening/lists/list_line.h"

enum { FILE_MAX_BYTES = 1 << 30, LINE_MAX_BYTES = 64 * 1024 };

typedef struct {
    list_content_t *content;
    problem_t *problem;
    line_format_t format;
    arena_t arena;
    size_t lines, entry_lines, comment_lines;
    bool is_in_long_line;
    size_t held; /* the start of a line, at the start of `bytes` */
    char bytes[LINE_MAX_BYTES];
} reader_t;

uint64_t list_file_stamp(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return 0;
    const int64_t facts[] = {(int64_t)info.st_dev, (int64_t)info.st_ino, info.st_size,
                             info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

static status_t take_line(reader_t *self, slice_t line) {
    if (!self->lines++ && slice_starts_with(line, SLICE("\xEF\xBB\xBF")))
        line = slice_skip(line, 3);
    arena_reset(&self->arena);
    location_list_t entries = {0};
    line_kind_t kind = self->is_in_long_line
                           ? LINE_UNREADABLE
                           : list_line_read(&self->format, &self->arena, line, &entries);
    self->is_in_long_line = false;
    self->entry_lines += entries.count > 0;
    self->comment_lines += kind == LINE_COMMENT;
    if (kind == LINE_UNREADABLE && !self->content->unreadable_lines++)
        self->content->first_unreadable_line = self->lines;
    for (size_t i = 0; i < entries.count; i++)
        if (!entry_set_add(self->content->entries, &self->arena, &entries.items[i]))
            return problem_set(self->problem, ST_BAD_REQUEST, "it has more than %d entries",
                               ENTRY_SET_MAX_HASHES);
    return ST_OK;
}

static status_t take_bytes(reader_t *self, size_t len) {
    slice_t rest = slice_at(self->bytes, self->held + len);
    if (slice_has(rest, '\0'))
        return problem_set(self->problem, ST_BAD_REQUEST,
                           "it is not UTF-8 text, but compressed, damaged or UTF-16");
    while (slice_has(rest, '\n'))
        TRY(take_line(self, slice_cut(&rest, '\n')));
    self->is_in_long_line |= rest.len == sizeof self->bytes;
    self->held = self->is_in_long_line ? 0 : rest.len;
    if (self->held)
        memmove(self->bytes, rest.ptr, self->held);
    return ST_OK;
}

static status_t read_lines(reader_t *self, int file, const thread_t *thread) {
    struct stat info;
    if (file < 0 || fstat(file, &info) != 0)
        return problem_set(self->problem, ST_STORAGE, "%s", strerror(errno));
    if (!S_ISREG(info.st_mode))
        return problem_set(self->problem, ST_BAD_REQUEST, "it is not a regular file");
    for (size_t total = 0; info.st_size <= FILE_MAX_BYTES && total <= FILE_MAX_BYTES;) {
        if (thread && thread_should_stop(thread))
            return problem_set(self->problem, ST_STORAGE, "the gateway is stopping");
        ssize_t got = read(file, self->bytes + self->held, sizeof self->bytes - self->held);
        if (got < 0)
            return problem_set(self->problem, ST_STORAGE, "%s", strerror(errno));
        if (!got) {
            self->content->ends_with_line_end = !self->held && !self->is_in_long_line;
            return take_line(self, slice_at(self->bytes, self->held));
        }
        total += (size_t)got;
        TRY(take_bytes(self, (size_t)got));
    }
    return problem_set(self->problem, ST_BAD_REQUEST, "it is larger than 1 GiB");
}

static status_t check_content(const reader_t *self, const list_file_t *file) {
    if (self->content->unreadable_lines > self->entry_lines)
        return problem_set(self->problem, ST_BAD_REQUEST,
                           "most of its lines hold no host or URL, such as line %zu",
                           self->content->first_unreadable_line);
    if (!self->entry_lines && !(file->is_own && self->comment_lines))
        return problem_set(self->problem, ST_BAD_REQUEST, "it has no entries%s",
                           file->is_own ? ". If that is meant, leave a # comment in it" : "");
    if (file->needs_line_end && !self->content->ends_with_line_end)
        return problem_set(self->problem, ST_BAD_REQUEST,
                           "it seems cut short, as its last line has no line end");
    return ST_OK;
}

status_t list_file_read(const list_file_t *file, const thread_t *thread, list_content_t *content,
                        problem_t *problem) {
    *content = (list_content_t){.entries = entry_set_new()};
    reader_t *self = memory_new(sizeof *self);
    self->content = content;
    self->problem = problem;
    self->format.allows_single_labels = file->is_own;
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    status_t status = read_lines(self, descriptor, thread);
    if (descriptor >= 0)
        close(descriptor);
    if (status == ST_OK)
        status = check_content(self, file);
    if (status != ST_OK)
        entry_set_destroy(&content->entries);
    arena_free(&self->arena);
    free(self);
    return status;
}
