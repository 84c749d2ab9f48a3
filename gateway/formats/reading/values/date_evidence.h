/* Decides the order of day and month for a whole file, from the dates in it. */
#ifndef GATEWAY_FORMATS_READING_VALUES_DATE_EVIDENCE_H
#define GATEWAY_FORMATS_READING_VALUES_DATE_EVIDENCE_H

#include "gateway/formats/reading/rows/row.h"
#include "gateway/formats/reading/values/dates.h"

/* Zeroed, it stands for a file without dates so far. */
typedef struct {
    date_order_t order; /* the user may set it beforehand, and it is then kept */
    bool is_assumed;    /* the order is Bitly's usual one, and no date has confirmed it */

    uint64_t first_lines[ORDER_DAY_FIRST + 1]; /* of a date that allows only that order */
    uint64_t ambiguous_line;                   /* of the first ambiguous date */
    char ambiguous_date[24];
    bool defaults_to_month_first;
} date_evidence_t;

void date_evidence_add(date_evidence_t *self, const row_t *row);
/* True while there are ambiguous dates and no date that shows the order. */
bool date_evidence_is_inconclusive(const date_evidence_t *self);
/* Sets the order if any date so far needs one. ST_UNREADABLE_FILE when they leave it open,
 * disagree, or disprove what was assumed. */
status_t date_evidence_decide(date_evidence_t *self, problem_t *problem);

#endif
