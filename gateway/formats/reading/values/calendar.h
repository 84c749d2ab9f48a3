/* Settling the order of day and month for a whole file, from the dates in it. */
#ifndef GATEWAY_FORMATS_READING_VALUES_CALENDAR_H
#define GATEWAY_FORMATS_READING_VALUES_CALENDAR_H

#include "gateway/formats/reading/rows/row.h"
#include "gateway/formats/reading/values/dates.h"

/* Zeroed is a file that has shown no date yet. */
typedef struct {
    date_order_t order; /* may be set beforehand, and then stands */
    bool is_assumed;    /* from the layout */

    uint64_t first_lines[ORDER_DAY_FIRST + 1]; /* of a date that allows only that order */
    uint64_t doubt_line;                       /* of the first ambiguous date */
    char doubt[24];
    bool defaults_to_month_first;
} calendar_t;

void calendar_observe(calendar_t *self, const row_t *row);
/* Whether more rows should be observed before a decision, if they can be. */
bool calendar_is_in_doubt(const calendar_t *self);
/* Sets the order if any date so far needs one. ST_UNREADABLE_FILE when they leave it open,
 * disagree, or disprove what was assumed. */
status_t calendar_decide(calendar_t *self, problem_t *problem);

#endif
