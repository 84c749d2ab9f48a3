#include "gateway/formats/reading/values/date_evidence.h"

#include <inttypes.h>
#include <stdio.h>

#include "gateway/formats/reading/values/values.h"

#define SAY_WHICH                                                                                  \
    "Say which with date_order=day-first or month-first (--date-order on the command line)"

static bool holds_date(column_t column) {
    const link_field_t *field = column_field(column);
    return column == COLUMN_CREATED ||
           (field && (field->holds == HOLDS_START_TIME || field->holds == HOLDS_END_TIME));
}

void date_evidence_add(date_evidence_t *self, const row_t *row) {
    for (column_t column = 0; column < COLUMN_COUNT && !row->fault; column++) {
        if (!row->cells[column].len || !holds_date(column))
            continue;
        slice_t text = value_trim(row->cells[column]);
        date_clue_t clue = text.len ? date_clue(text) : (date_clue_t){0};
        if (clue.order && !self->first_lines[clue.order])
            self->first_lines[clue.order] = row->line;
        if (!clue.is_ambiguous || self->ambiguous_line)
            continue;
        self->ambiguous_line = row->line;
        snprintf(self->ambiguous_date, sizeof self->ambiguous_date, "%.*s",
                 SLICE_ARG(slice_head(text, sizeof self->ambiguous_date - 1)));
        self->defaults_to_month_first = row->layout->source == SOURCE_BITLY && !clue.is_dotted;
    }
}

bool date_evidence_is_inconclusive(const date_evidence_t *self) {
    return !self->order && self->ambiguous_line && !self->first_lines[ORDER_MONTH_FIRST] &&
           !self->first_lines[ORDER_DAY_FIRST];
}

status_t date_evidence_decide(date_evidence_t *self, problem_t *problem) {
    uint64_t month_line = self->first_lines[ORDER_MONTH_FIRST];
    uint64_t day_line = self->first_lines[ORDER_DAY_FIRST];
    if (self->is_assumed && day_line && !month_line)
        return problem_set(
            problem, ST_UNREADABLE_FILE,
            "the dates were taken to have the month first, as Bitly writes them, but "
            "line %" PRIu64 " has the day first, so earlier links may have the wrong "
            "date. " SAY_WHICH,
            day_line);
    if (self->order || !self->ambiguous_line)
        return ST_OK;
    if (month_line && day_line)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the date %s on line %" PRIu64 " is ambiguous: line %" PRIu64
                           " has the month first, and line %" PRIu64 " the day. " SAY_WHICH,
                           self->ambiguous_date, self->ambiguous_line, month_line, day_line);
    self->is_assumed = date_evidence_is_inconclusive(self);
    if (self->is_assumed && !self->defaults_to_month_first)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the date %s on line %" PRIu64 " is ambiguous: no other shows whether "
                           "the day or the month comes first. " SAY_WHICH,
                           self->ambiguous_date, self->ambiguous_line);
    self->order = day_line ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    return ST_OK;
}
