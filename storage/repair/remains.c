/* A record is stored in the tables or the write-ahead logs, and for a while also in the change log,
 * which has separate tables. One damaged table therefore seldom loses a recent record. */
#include "storage/repair/remains.h"

#include "proto/base/file.h"
#include "storage/core/journal.h"
#include "storage/formats/write_batch.h"

/* The low bits of a rank give an edit's position within its change. */
enum { EDIT_BITS = 24 };

typedef struct {
    remains_t *remains;
    bool wants_derived;
    uint64_t log_number; /* of the write-ahead log that is being read */
    size_t damaged_record_tables;
    bool has_other_loss; /* a write-ahead log or the manifest is damaged */

    arena_t arena;              /* for one change */
    uint64_t first_of_last_run; /* the changes from this index on have no gap */
    uint64_t last_sequence;     /* the highest of any change */
    bool is_log_whole;          /* it reaches the known position */
} gathering_t;

static void add_row(void *context, const row_t *row) {
    gathering_t *self = context;
    /* Changes that were trimmed from the log are still valid, so the log's deletes are ignored. */
    if (row->family == FAMILY_RECORDS || (row->family == FAMILY_DERIVED && self->wants_derived) ||
        (row->family == FAMILY_LOG && row->kind == ROW_PUT &&
         slice_starts_with(row->key, JOURNAL_CHANGES.first)))
        pile_add(self->remains->pile, row, (rank_t){row->sequence + 1, 0});
}

/* A merge that a table has already must not be counted again. */
static void add_logged_row(void *context, const row_t *row) {
    const gathering_t *self = context;
    const survey_t *survey = &self->remains->survey;
    if (row->kind != ROW_MERGE || row->family >= FAMILY_COUNT ||
        self->log_number >= survey->files.first_log_of[row->family])
        add_row(context, row);
}

static void add_batch(void *context, slice_t batch) {
    write_batch_read(batch, add_logged_row, context);
}

static void read_logs(gathering_t *self) {
    survey_t *survey = &self->remains->survey;
    u64_list_t numbers = survey_list(survey, ".log");
    for (size_t i = 0; i < numbers.count; i++) {
        self->log_number = numbers.items[i];
        disk_file_t *file =
            disk_file_open(survey_file_path(survey, self->log_number, ".log"), &survey->access);
        if (file && (!survey->knows_files || self->log_number >= survey->files.first_log))
            record_log_read(file, add_batch, self);
        disk_file_close(&file);
    }
}

static void read_table(gathering_t *self, uint64_t number) {
    survey_t *survey = &self->remains->survey;
    const table_file_t *listed = file_set_find(&survey->files, number);
    /* An unlisted table is obsolete or unfinished, unless the manifest has lost its entry. */
    if (!listed && !self->has_other_loss)
        return;
    disk_file_t *file = disk_file_open(survey_file_path(survey, number, ".sst"), &survey->access);
    uint64_t family = listed ? listed->family : 0;
    if (file && (listed || table_find_family(file, &family)) && family != FAMILY_RECEIPTS &&
        (family != FAMILY_DERIVED || self->wants_derived))
        table_read(file, family, add_row, self);
    disk_file_close(&file);
}

static void survey_files(gathering_t *self) {
    survey_t *survey = &self->remains->survey;
    survey_manifest(survey);
    survey_logs(survey);
    self->has_other_loss = survey->damage.count || !survey->knows_files;
    for (size_t i = 0; survey->knows_files && i < survey->files.tables.count; i++) {
        const table_file_t *table = &survey->files.tables.items[i];
        size_t known = survey->damage.count;
        survey_table(survey, table, TABLE_ROWS);
        self->damaged_record_tables +=
            survey->damage.count > known && table->family == FAMILY_RECORDS;
    }
    /* Tables that seem missing may have been replaced by ones that the manifest has lost. */
    for (size_t i = 0; i < survey->damage.count; i++)
        self->has_other_loss |= slice_contains(survey->damage.items[i], SLICE(".sst is missing"));
}

static status_t measure_log(void *context, slice_t key, slice_t value, rank_t rank) {
    (void)key;
    gathering_t *self = context;
    remains_t *remains = self->remains;
    change_t change;
    arena_reset(&self->arena);
    if (!DECODE(&self->arena, change, value, &change))
        return ST_OK;
    if (!remains->last_read || change.position.index != remains->last_read + 1) {
        remains->has_log_gap = remains->last_read != 0;
        self->first_of_last_run = change.position.index;
    }
    remains->last_read = change.position.index;
    if (!marker_is_past(&remains->survey.marker, change.position))
        remains->position = change.position;
    if (rank.major > self->last_sequence)
        self->last_sequence = rank.major;
    return ST_OK;
}

/* If a run of changes reaches the end of the log without a gap, it decides each key that it edits.
 * A change before a gap may have been undone in the gap, so any other version outranks it. */
static status_t replay_change(void *context, slice_t key, slice_t value, rank_t rank) {
    (void)key, (void)rank;
    gathering_t *self = context;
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
        pile_add(self->remains->pile, &row,
                 (rank_t){is_final ? self->last_sequence : 0,
                          (change.position.index << EDIT_BITS) + i + 1});
    }
    return ST_OK;
}

static status_t replay_log(gathering_t *self) {
    remains_t *remains = self->remains;
    remains->position = remains->survey.marker.position;
    TRY(pile_walk(remains->pile, FAMILY_LOG, NULL, measure_log, self));
    self->is_log_whole = remains->last_read && remains->last_read >= remains->position.index;
    bool has_whole_history =
        self->is_log_whole && self->first_of_last_run == 1 && remains->survey.marker.member;
    bool are_records_whole = !self->has_other_loss && !self->damaged_record_tables;
    remains->has_all_records = are_records_whole || has_whole_history;
    return are_records_whole ? ST_OK
                             : pile_walk(remains->pile, FAMILY_LOG, NULL, replay_change, self);
}

status_t remains_gather(const char *directory, bool wants_derived, arena_t *arena, remains_t *self,
                        problem_t *problem) {
    *self = (remains_t){.survey = {.path = path_join(arena, directory, "db"), .arena = arena}};
    gathering_t gathering = {.remains = self, .wants_derived = wants_derived};
    survey_files(&gathering);
    if (self->survey.failure.status != ST_OK) {
        *problem = self->survey.failure;
        return problem->status;
    }
    self->pile = pile_new(problem);
    if (!self->pile)
        return problem->status;
    u64_list_t tables = survey_list(&self->survey, ".sst");
    for (size_t i = 0; i < tables.count; i++)
        read_table(&gathering, tables.items[i]);
    read_logs(&gathering);
    status_t status = replay_log(&gathering);
    arena_free(&gathering.arena);
    return status;
}
