#include "storage/repair/salvage.h"

#include "storage/repair/readable_rows.h"

typedef struct {
    salvage_record_fn *each;
    void *context;
    salvage_report_t *report;
    problem_t *problem;
} salvage_t;

static status_t pass_on(void *context, slice_t key, slice_t value, rank_t rank) {
    (void)rank;
    const salvage_t *self = context;
    self->report->records++;
    return self->each(self->context, key, value, self->problem);
}

status_t salvage_records(const char *directory, salvage_record_fn *each, void *context,
                         arena_t *arena, salvage_report_t *report, problem_t *problem) {
    readable_rows_t readable;
    status_t status = readable_rows_collect(directory, false, arena, &readable, problem);
    *report = (salvage_report_t){.position = readable.position,
                                 .is_incomplete = !readable.has_all_records,
                                 .damage = readable.scan.damage};
    if (status == ST_OK)
        status = row_sorter_walk(readable.sorter, FAMILY_RECORDS, NULL, pass_on,
                                 &(salvage_t){each, context, report, problem});
    row_sorter_destroy(&readable.sorter);
    return status;
}
