#include "storage/backup/log_files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/model/cluster/cluster.h"
#include "storage/backup/files.h"

enum {
    LENGTH_BYTES = 4,
    PACK_PARTS = 600,
    PACK_BYTES = 8 * 1024 * 1024,
    /* If fewer parts than this fill PACK_BYTES, they are large enough to be left unpacked. */
    PACK_LEAST_PARTS = 32,
};

/* Files stay this long after being packed, so that a program that is copying the folder still finds
 * every file that it has listed. */
#define PACKED_STAY_MS (30 * MINUTE_MS)

struct log_writer {
    archive_t archive;
    uint64_t previous, next;
    buffer_t pack; /* the parts from `pack_first` on */
    uint64_t pack_first;
};

static const char *folder_of(const archive_t *archive) {
    return path_join(archive->arena, archive->path, "log");
}

static int by_first_then_longest(const void *left, const void *right) {
    const log_file_t *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->last < b->last) - (a->last > b->last);
}

status_t log_files_list(const archive_t *archive, log_files_t *files) {
    const char *folder = folder_of(archive);
    entry_list_t entries = {0};
    *files = (log_files_t){0};
    if (path_exists(folder))
        TRY(directory_list(archive->arena, folder, &entries, archive->problem));
    for (size_t i = 0; i < entries.count; i++) {
        slice_t name = slice_of(entries.items[i].name);
        log_file_t file = {.size = entries.items[i].size,
                           .path = path_join(archive->arena, folder, name.ptr)};
        if (!slice_to_u64(slice_cut(&name, '-'), &file.first) || !slice_to_u64(name, &file.last))
            continue;
        LIST_ADD(archive->arena, *files) = file;
        files->last = MAX(file.last, files->last);
    }
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, by_first_then_longest);
    return ST_OK;
}

typedef struct {
    uint64_t after;      /* the last part that was visited */
    const char *damaged; /* the first file since then that could not be read to its end */
    log_part_fn *visit;
    void *context;
    log_walk_t *found;
} walker_t;

static void note_break(walker_t *self, uint64_t last_missing) {
    if (self->found->breaks++)
        return;
    if (self->damaged)
        problem_set(&self->found->first_break, ST_CORRUPT, "%s does not match its checksum",
                    self->damaged);
    else
        problem_set(&self->found->first_break, ST_CORRUPT,
                    "log/ lacks the parts %" PRIu64 " to %" PRIu64, self->after + 1, last_missing);
}

static bool take_part(slice_t *rest, arena_t *arena, log_part_t *part) {
    size_t len = big_endian_read(slice_head(*rest, LENGTH_BYTES));
    slice_t sealed = slice_head(slice_skip(*rest, LENGTH_BYTES), len), record;
    *rest = slice_skip(*rest, LENGTH_BYTES + len);
    return seal_check(sealed, &record) && DECODE(arena, log_part, record, part);
}

static status_t walk_file(walker_t *self, const log_file_t *file, arena_t *arena) {
    slice_t rest = {0};
    log_part_t part;
    /* A file that cannot be read is a break in the log like any other. */
    file_read_whole(arena, file->path, &rest, &(problem_t){0});
    while (rest.len && take_part(&rest, arena, &part)) {
        if (part.number <= self->after)
            continue;
        if (part.previous > self->after)
            note_break(self, part.previous);
        self->after = part.number;
        self->damaged = NULL;
        if (!self->found->parts++)
            self->found->first_at_ms = part.at_ms;
        self->found->last_at_ms = part.at_ms;
        if (self->visit)
            TRY(self->visit(self->context, &part));
    }
    if (self->after < file->last && !self->damaged)
        self->damaged = file->path;
    return ST_OK;
}

status_t log_files_walk(const log_files_t *files, uint64_t after, log_part_fn *visit, void *context,
                        log_walk_t *walk) {
    *walk = (log_walk_t){0};
    walker_t self = {.after = after, .visit = visit, .context = context, .found = walk};
    for (const log_file_t *file = files->items; file < files->items + files->count; file++) {
        arena_t arena = {0};
        status_t status = file->last > self.after ? walk_file(&self, file, &arena) : ST_OK;
        arena_free(&arena);
        TRY(status);
    }
    if (self.after < files->last)
        note_break(&self, files->last);
    return ST_OK;
}

status_t log_files_remove_through(const archive_t *archive, uint64_t number) {
    log_files_t files;
    TRY(log_files_list(archive, &files));
    for (const log_file_t *file = files.items; file < files.items + files.count; file++)
        if (file->last <= number && file->last < files.last)
            TRY(path_remove(file->path, archive->problem));
    return ST_OK;
}

static status_t keep_as_last(void *context, const log_part_t *part) {
    log_part_t *last = context;
    log_cursor_list_t cursors = {last->cursors.items,
                                 MIN(part->cursors.count, CLUSTER_MAX_MEMBERS)};
    for (size_t i = 0; i < cursors.count; i++)
        cursors.items[i] = part->cursors.items[i];
    *last = *part;
    last->pages = (change_page_list_t){0};
    last->cursors = cursors;
    return ST_OK;
}

status_t log_writer_open(log_writer_t **self_p, const archive_t *archive, log_part_t *last) {
    enum { PARTS_TRIED = 8 };
    log_files_t files;
    *last = (log_part_t){.cursors.items =
                             ARENA_ARRAY(archive->arena, log_cursor_t, CLUSTER_MAX_MEMBERS)};
    TRY(directory_make(folder_of(archive), archive->problem));
    TRY(log_files_list(archive, &files));
    TRY(log_files_walk(&files, files.last > PARTS_TRIED ? files.last - PARTS_TRIED : 0,
                       keep_as_last, last, &(log_walk_t){0}));
    log_writer_t *self = *self_p = memory_new(sizeof *self);
    self->archive = *archive;
    /* A damaged last part is fetched again under a new number, since a backup may name the old one
     * as its `log_after`. */
    self->previous = last->number ? last->number : files.last;
    self->next = self->pack_first = files.last + 1;
    return ST_OK;
}

void log_writer_close(log_writer_t **self_p) {
    if (*self_p)
        buffer_free(&(*self_p)->pack);
    free(*self_p);
    *self_p = NULL;
}

uint64_t log_writer_next_number(const log_writer_t *self) {
    return self->next;
}

static status_t write_file(const archive_t *archive, uint64_t first, uint64_t last, slice_t parts) {
    TRY(archive_check_room(archive, parts.len));
    return file_replace(arena_printf(archive->arena, "%s/%012" PRIu64 "-%012" PRIu64,
                                     folder_of(archive), first, last)
                            .ptr,
                        parts, archive->problem);
}

/* The packed file may be damaged, so it is verified before the files that it repeats are
 * removed. */
static bool is_old_and_whole(const log_file_t *pack, int64_t now_ms) {
    struct stat info;
    log_file_t only = *pack;
    log_walk_t walk;
    return stat(pack->path, &info) == 0 && info.st_mtime * SECOND_MS + PACKED_STAY_MS <= now_ms &&
           log_files_walk(&(log_files_t){&only, 1, only.last}, only.first - 1, NULL, NULL, &walk) ==
               ST_OK &&
           walk.parts == only.last - only.first + 1;
}

static status_t remove_packed_files(const archive_t *archive, int64_t now_ms) {
    log_files_t files;
    TRY(log_files_list(archive, &files));
    const log_file_t *end = files.items + files.count;
    for (const log_file_t *pack = files.items, *next; pack < end; pack = next) {
        for (next = pack + 1; next < end && next->last <= pack->last;)
            next++;
        if (next == pack + 1 || !is_old_and_whole(pack, now_ms))
            continue;
        for (const log_file_t *file = pack + 1; file < next; file++)
            TRY(path_remove(file->path, archive->problem));
    }
    return ST_OK;
}

static status_t add(log_writer_t *self, log_part_t *part, int64_t now_ms, uint64_t *bytes) {
    arena_t *arena = self->archive.arena;
    part->number = self->next;
    part->previous = self->previous;
    slice_t sealed = seal_add(arena, ENCODE(arena, log_part, part));
    size_t start = self->pack.len;
    buffer_add_big_endian(&self->pack, sealed.len, LENGTH_BYTES);
    buffer_add(&self->pack, sealed);
    *bytes = self->pack.len - start;
    TRY(write_file(&self->archive, part->number, part->number,
                   slice_skip(buffer_slice(&self->pack), start)));
    self->previous = self->next++;

    uint64_t parts = self->next - self->pack_first;
    if (parts < PACK_PARTS && self->pack.len < PACK_BYTES)
        return ST_OK;
    if (parts >= PACK_LEAST_PARTS)
        TRY(write_file(&self->archive, self->pack_first, part->number, buffer_slice(&self->pack)));
    self->pack_first = self->next;
    buffer_clear(&self->pack);
    return parts >= PACK_LEAST_PARTS ? remove_packed_files(&self->archive, now_ms) : ST_OK;
}

status_t log_writer_add(log_writer_t *self, log_part_t *part, int64_t now_ms, uint64_t *bytes) {
    arena_t arena = {0};
    self->archive.arena = &arena;
    status_t status = add(self, part, now_ms, bytes);
    self->archive.arena = NULL;
    arena_free(&arena);
    return status;
}
