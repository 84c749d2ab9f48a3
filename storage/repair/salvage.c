#include "storage/repair/salvage.h"

#include "storage/repair/remains.h"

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
    remains_t remains;
    status_t status = remains_gather(directory, false, arena, &remains, problem);
    *report = (salvage_report_t){.position = remains.position,
                                 .is_incomplete = !remains.has_all_records,
                                 .damage = remains.survey.damage};
    if (status == ST_OK)
        status = pile_walk(remains.pile, FAMILY_RECORDS, NULL, pass_on,
                           &(salvage_t){each, context, report, problem});
    pile_destroy(&remains.pile);
    return status;
}
