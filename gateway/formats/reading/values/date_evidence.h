/* Settling the order of day and month for a whole file, from the dates in it. */
#ifndef GATEWAY_FORMATS_READING_VALUES_DATE_EVIDENCE_H
#define GATEWAY_FORMATS_READING_VALUES_DATE_EVIDENCE_H

#include "gateway/formats/reading/rows/row.h"
#include "gateway/formats/reading/values/dates.h"

/* Zeroed is a file that has shown no date yet. */
typedef struct {
    date_order_t order; /* may be set beforehand, and then stands */
    bool is_assumed;    /* from the layout */

    uint64_t first_lines[ORDER_DAY_FIRST + 1]; /* of a date that allows only that order */
    uint64_t ambiguous_line;                   /* of the first ambiguous date */
    char ambiguous_date[24];
    bool defaults_to_month_first;
} date_evidence_t;

void date_evidence_add(date_evidence_t *self, const row_t *row);
/* Whether more rows should be observed before a decision, if they can be. */
bool date_evidence_is_inconclusive(const date_evidence_t *self);
/* Sets the order if any date so far needs one. ST_UNREADABLE_FILE when they leave it open,
 * disagree, or disprove what was assumed. */
status_t date_evidence_decide(date_evidence_t *self, problem_t *problem);

#endif
