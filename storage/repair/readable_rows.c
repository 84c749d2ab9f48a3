/* A record is stored in the tables or the write-ahead logs, and for a while also in the change log,
 * which has separate tables. One damaged table therefore seldom loses a recent record. */
#include "storage/repair/readable_rows.h"

#include "proto/base/file.h"
#include "storage/core/journal.h"
#include "storage/formats/write_batch.h"

/* The low bits of a rank give an edit's position within its change. */
enum { EDIT_BITS = 24 };

typedef struct {
    readable_rows_t *readable;
    bool wants_derived;
    uint64_t log_number; /* of the write-ahead log that is being read */
    size_t damaged_record_tables;
    bool has_other_loss; /* a write-ahead log or the manifest is damaged */

    arena_t arena;              /* for one change */
    uint64_t first_of_last_run; /* the changes from this index on have no gap */
    uint64_t last_sequence;     /* the highest of any change */
    bool is_log_whole;          /* it reaches the known position */
} collector_t;

static void add_row(void *context, const row_t *row) {
    collector_t *self = context;
    /* Changes that were trimmed from the log are still valid, so the log's deletes are ignored. */
    bool is_change = row->family == FAMILY_LOG && row->kind == ROW_PUT &&
                     slice_starts_with(row->key, JOURNAL_CHANGES.first);
    if (is_change)
        self->last_sequence = MAX(self->last_sequence, row->sequence + 1);
    if (is_change || row->family == FAMILY_RECORDS ||
        (row->family == FAMILY_DERIVED && self->wants_derived))
        row_sorter_add(self->readable->sorter, row, (rank_t){row->sequence + 1, 0});
}

/* A merge that a table has already must not be counted again. */
static void add_logged_row(void *context, const row_t *row) {
    const collector_t *self = context;
    const damage_scan_t *scan = &self->readable->scan;
    if (row->kind != ROW_MERGE || row->family >= FAMILY_COUNT ||
        self->log_number >= scan->files.first_log_of[row->family])
        add_row(context, row);
}

static void add_batch(void *context, slice_t batch) {
    write_batch_read(batch, add_logged_row, context);
}

static void read_logs(collector_t *self) {
    damage_scan_t *scan = &self->readable->scan;
    u64_list_t numbers = damage_scan_list(scan, ".log");
    for (size_t i = 0; i < numbers.count; i++) {
        self->log_number = numbers.items[i];
        disk_file_t *file =
            disk_file_open(damage_scan_file_path(scan, self->log_number, ".log"), &scan->access);
        if (file && (!scan->knows_files || self->log_number >= scan->files.first_log))
            record_log_read(file, add_batch, self);
        disk_file_close(&file);
    }
}

static void read_table(collector_t *self, uint64_t number) {
    damage_scan_t *scan = &self->readable->scan;
    const table_file_t *listed = file_set_find(&scan->files, number);
    /* An unlisted table is obsolete or unfinished, unless the manifest has lost its entry. */
    if (!listed && !self->has_other_loss)
        return;
    disk_file_t *file = disk_file_open(damage_scan_file_path(scan, number, ".sst"), &scan->access);
    if (!file)
        return;
    sst_scan_t table = listed ? (sst_scan_t){.knows_family = true, .family = listed->family}
                              : sst_verify(file, SST_OUTLINE);
    if (table.knows_family && table.family != FAMILY_RECEIPTS &&
        (table.family != FAMILY_DERIVED || self->wants_derived))
        sst_read(file, table.family, add_row, self);
    disk_file_close(&file);
}

static void scan_files(collector_t *self) {
    damage_scan_t *scan = &self->readable->scan;
    damage_scan_manifest(scan);
    damage_scan_logs(scan);
    self->has_other_loss = scan->damage.count || !scan->knows_files;
    for (size_t i = 0; scan->knows_files && i < scan->files.tables.count; i++) {
        const table_file_t *table = &scan->files.tables.items[i];
        size_t known = scan->damage.count;
        damage_scan_table(scan, table, SST_ROWS);
        self->damaged_record_tables +=
            scan->damage.count > known && table->family == FAMILY_RECORDS;
    }
    /* Tables that seem missing may have been replaced by ones that the manifest has lost. */
    for (size_t i = 0; i < scan->damage.count; i++)
        self->has_other_loss |= slice_contains(scan->damage.items[i], SLICE(".sst is missing"));
}

static status_t measure_log(void *context, slice_t key, slice_t value) {
    (void)key;
    collector_t *self = context;
    readable_rows_t *readable = self->readable;
    change_t change;
    arena_reset(&self->arena);
    if (!DECODE(&self->arena, change, value, &change))
        return ST_OK;
    if (!readable->last_read || change.position.index != readable->last_read + 1)
        self->first_of_last_run = change.position.index;
    readable->last_read = change.position.index;
    if (!marker_is_past(&readable->scan.marker, change.position))
        readable->position = change.position;
    return ST_OK;
}

/* If a run of changes reaches the end of the log without a gap, it decides each key that it edits.
 * A change before a gap may have been undone in the gap, so any other version outranks it. */
static status_t replay_change(void *context, slice_t key, slice_t value) {
    (void)key;
    collector_t *self = context;
    change_t change;
    arena_reset(&self->arena);
    if (!DECODE(&self->arena, change, value, &change))
        return ST_OK;
    bool is_final = self->is_log_whole && change.position.index >= self->first_of_last_run;
    for (size_t i = 0; (is_final || self->damaged_record_tables) && i < change.edits.count; i++) {
        const edit_t *edit = &change.edits.items[i];
        row_t row = {.family = FAMILY_RECORDS, .key = edit->key, .value = edit->value};
        row.kind = edit->kind == EDIT_PUT      ? ROW_PUT
                   : edit->kind == EDIT_DELETE ? ROW_DELETE
                                               : ROW_DELETE_RANGE;
        row_sorter_add(self->readable->sorter, &row,
                       (rank_t){is_final ? self->last_sequence : 0,
                                (change.position.index << EDIT_BITS) + i + 1});
    }
    return ST_OK;
}

static status_t replay_log(collector_t *self) {
    readable_rows_t *readable = self->readable;
    readable->position = readable->scan.marker.position;
    TRY(row_sorter_walk(readable->sorter, FAMILY_LOG, NULL, measure_log, self));
    self->is_log_whole = readable->last_read && readable->last_read >= readable->position.index;
    bool has_whole_history =
        self->is_log_whole && self->first_of_last_run == 1 && readable->scan.marker.member;
    bool are_records_whole = !self->has_other_loss && !self->damaged_record_tables;
    readable->has_all_records = are_records_whole || has_whole_history;
    return are_records_whole
               ? ST_OK
               : row_sorter_walk(readable->sorter, FAMILY_LOG, NULL, replay_change, self);
}

status_t readable_rows_collect(const char *directory, bool wants_derived, arena_t *arena,
                               readable_rows_t *self, problem_t *problem) {
    *self = (readable_rows_t){.scan = {.path = path_join(arena, directory, "db"), .arena = arena}};
    collector_t collector = {.readable = self, .wants_derived = wants_derived};
    scan_files(&collector);
    if (self->scan.failure.status != ST_OK)
        return problem_copy(problem, &self->scan.failure);
    self->sorter = row_sorter_new(problem);
    if (!self->sorter)
        return problem->status;
    u64_list_t tables = damage_scan_list(&self->scan, ".sst");
    for (size_t i = 0; i < tables.count; i++)
        read_table(&collector, tables.items[i]);
    read_logs(&collector);
    status_t status = replay_log(&collector);
    arena_free(&collector.arena);
    return status;
}
