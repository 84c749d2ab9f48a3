#include "storage/core/damage_scan.h"

#include <errno.h>
#include <inttypes.h>

#include "proto/base/file.h"
#include "storage/core/store.h"
#include "storage/formats/write_batch.h"

#define NOTE(self, list, ...)                                                                      \
    (LIST_ADD((self)->arena, (self)->list) = arena_printf((self)->arena, __VA_ARGS__))

const char *damage_scan_file_path(const damage_scan_t *self, uint64_t number, const char *suffix) {
    return arena_printf(self->arena, "%s/%06" PRIu64 "%s", self->path, number, suffix).ptr;
}

const char *damage_scan_manifest_path(const damage_scan_t *self, uint64_t number) {
    return arena_printf(self->arena, "%s/MANIFEST-%06" PRIu64, self->path, number).ptr;
}

u64_list_t damage_scan_list(const damage_scan_t *self, const char *suffix) {
    entry_list_t entries;
    u64_list_t numbers = {0};
    directory_list(self->arena, self->path, &entries, &(problem_t){0});
    for (size_t i = 0; i < entries.count; i++) {
        slice_t rest = slice_of(entries.items[i].name);
        uint64_t number;
        if (slice_to_u64(slice_cut(&rest, '.'), &number) && slice_is(rest, suffix + 1))
            LIST_ADD(self->arena, numbers) = number;
    }
    return numbers;
}

/* `if_missing` is appended to the message when the file does not exist. */
static disk_file_t *open_file(damage_scan_t *self, const char *path, const char *if_missing) {
    disk_file_t *file = disk_file_open(path, &self->access);
    if (!file && errno == ENOENT)
        NOTE(self, damage, "%s is missing%s", path, if_missing);
    else if (!file && (errno == EIO || errno == EUCLEAN || errno == EBADMSG))
        NOTE(self, damage, "%s cannot be read: %s", path, strerror(errno));
    else if (!file)
        file_failure(&self->failure, "read", path, errno);
    return file;
}

static bool read_current(damage_scan_t *self) {
    enum { MAX_BYTES = 64 };
    const slice_t prefix = SLICE("MANIFEST-");
    const char *path = path_join(self->arena, self->path, "CURRENT");
    disk_file_t *file = open_file(self, path, "");
    if (!file)
        return false;
    slice_t line;
    bool is_valid =
        disk_file_size(file) <= MAX_BYTES && disk_file_read(file, 0, disk_file_size(file), &line) &&
        slice_starts_with(line, prefix) && slice_ends_with(line, SLICE("\n")) &&
        slice_to_u64(slice_skip(slice_head(line, line.len - 1), prefix.len), &self->manifest);
    disk_file_close(&file);
    if (!is_valid)
        NOTE(self, damage, "%s is damaged", path);
    else if (self->manifest < self->marker.manifest)
        NOTE(self, damage, "%s is damaged or an older copy: it should name MANIFEST-%06" PRIu64,
             path, self->marker.manifest);
    return is_valid && self->manifest >= self->marker.manifest;
}

static void read_marker(damage_scan_t *self) {
    problem_t problem;
    status_t status =
        marker_load(path_join(self->arena, self->path, MARKER_FILE), &self->marker, &problem);
    if (status == ST_CORRUPT)
        NOTE(self, notes, "%s. It holds no data, and the next start makes a new one",
             problem.detail);
    else if (status == ST_STORAGE)
        self->failure = problem;
}

void damage_scan_manifest(damage_scan_t *self) {
    if (!path_exists(self->path)) {
        NOTE(self, damage, "%s is missing", self->path);
        return;
    }
    read_marker(self);
    if (!read_current(self))
        return;
    const char *path = damage_scan_manifest_path(self, self->manifest);
    disk_file_t *file = open_file(self, path, ", or CURRENT, which names it, is damaged");
    if (!file)
        return;
    self->files = file_set_read(file, self->arena);
    disk_file_close(&file);
    record_log_scan_t scan = self->files.scan;
    uint64_t least = self->manifest == self->marker.manifest ? self->marker.manifest_bytes : 0;
    if (scan.has_hole || scan.intact_bytes < least ||
        (!self->files.is_foreign && self->files.family_count < FAMILY_COUNT))
        NOTE(self, damage, "%s is damaged or cut short after byte %" PRIu64, path,
             scan.intact_bytes);
    else if (self->files.is_foreign)
        NOTE(self, notes, "%s is in a form that this version cannot verify", path);
    else
        self->knows_files = true;
}

/* A manifest that has lost its last edits still lists files that were correctly deleted, so a
 * missing file has two possible causes. */
static const char *or_manifest(const damage_scan_t *self) {
    return arena_printf(self->arena, ", or MANIFEST-%06" PRIu64 " has lost its end", self->manifest)
        .ptr;
}

/* The rows in the write-ahead logs are numbered without a gap, from one file to the next. */
typedef struct {
    uint64_t next_sequence; /* 0 when it is not known */
    uint64_t batches;       /* in this file */
    bool has_gap_before, has_gap_within;
} sequence_check_t;

static void check_sequence(void *context, slice_t batch) {
    sequence_check_t *check = context;
    uint64_t first = write_batch_first_sequence(batch);
    if (check->next_sequence && first > check->next_sequence)
        *(check->batches ? &check->has_gap_within : &check->has_gap_before) = true;
    check->next_sequence = first + write_batch_row_count(batch);
    check->batches++;
}

static void scan_log(damage_scan_t *self, uint64_t number, uint64_t previous, uint64_t *sequence) {
    const marker_t *marker = &self->marker;
    const char *path = damage_scan_file_path(self, number, ".log");
    sequence_check_t check = {.next_sequence = *sequence};
    *sequence = 0;
    disk_file_t *file = open_file(self, path, or_manifest(self));
    if (!file)
        return;
    record_log_scan_t scan = record_log_read(file, check_sequence, &check);
    uint64_t size = disk_file_size(file);
    disk_file_close(&file);
    if (check.has_gap_before)
        NOTE(self, damage, "%s is cut short, or a log between it and %06" PRIu64 ".log is missing",
             damage_scan_file_path(self, previous, ".log"), number);
    /* A log that is not the last one is never empty, and was synced to its end. */
    bool is_complete = number >= marker->first_log && number < marker->last_log;
    uint64_t synced = number == marker->last_log ? marker->last_log_bytes
                      : is_complete              ? size + !size
                                                 : 0;
    if (scan.has_hole || check.has_gap_within || scan.intact_bytes < synced) {
        NOTE(self, damage, "%s is damaged or cut short after byte %" PRIu64, path,
             scan.intact_bytes);
        return;
    }
    if (number == marker->last_log && check.next_sequence <= marker->last_sequence) {
        NOTE(self, damage, "%s holds older writes than it should", path);
        return;
    }
    if (scan.intact_bytes < size)
        NOTE(self, notes,
             "%s ends with %" PRIu64 " bytes of an unfinished write, as a crash leaves them", path,
             size - scan.intact_bytes);
    *sequence = check.next_sequence;
}

static void expect_log(damage_scan_t *self, u64_list_t numbers, uint64_t number) {
    if (!u64_list_has(numbers, number))
        NOTE(self, damage, "%s is missing%s", damage_scan_file_path(self, number, ".log"),
             or_manifest(self));
}

void damage_scan_logs(damage_scan_t *self) {
    const marker_t *marker = &self->marker;
    u64_list_t numbers = damage_scan_list(self, ".log");
    uint64_t first = self->knows_files ? self->files.first_log : 0;
    if (self->knows_files && marker->last_log && marker->last_log >= first) {
        uint64_t oldest = MAX(marker->first_log, first);
        expect_log(self, numbers, oldest);
        if (marker->last_log != oldest)
            expect_log(self, numbers, marker->last_log);
    }
    uint64_t sequence = 0;
    for (size_t i = 0; i < numbers.count; i++)
        if (numbers.items[i] >= first)
            scan_log(self, numbers.items[i], i ? numbers.items[i - 1] : 0, &sequence);
}

void damage_scan_table(damage_scan_t *self, const table_file_t *table, sst_depth_t depth) {
    const char *path = damage_scan_file_path(self, table->number, ".sst");
    disk_file_t *file = open_file(self, path, or_manifest(self));
    if (!file)
        return;
    uint64_t size = disk_file_size(file);
    sst_scan_t scan = sst_verify(file, depth);
    disk_file_close(&file);
    if (size != table->size)
        NOTE(self, damage, "%s has %" PRIu64 " bytes instead of %" PRIu64, path, size, table->size);
    else if (scan.damaged_parts)
        NOTE(self, damage, "%s is damaged in the block at byte %" PRIu64, path, scan.first_damage);
}

status_t damage_scan_database(damage_scan_t *self, bool is_thorough, problem_t *problem) {
    damage_scan_manifest(self);
    damage_scan_logs(self);
    for (size_t i = 0; self->knows_files && i < self->files.tables.count; i++) {
        const table_file_t *table = &self->files.tables.items[i];
        damage_scan_table(self, table,
                          is_thorough         ? SST_ROWS
                          : table->level == 0 ? SST_PARTITIONS
                                              : SST_OUTLINE);
    }
    if (self->failure.status != ST_OK)
        return problem_copy(problem, &self->failure);
    return self->damage.count ? problem_set(problem, ST_CORRUPT, "%s", self->damage.items[0].ptr)
                              : ST_OK;
}
