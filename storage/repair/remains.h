/* Collects every row that can still be read from a damaged database, for salvage.h and repair.h. */
#ifndef STORAGE_REPAIR_REMAINS_H
#define STORAGE_REPAIR_REMAINS_H

#include "storage/core/survey.h"
#include "storage/repair/pile.h"

typedef struct {
    pile_t *pile;        /* the caller destroys it, also after a failure */
    survey_t survey;     /* what is damaged */
    position_t position; /* the newest change that the database is known to have held */
    uint64_t last_read;  /* the index of the newest one that could be read */
    bool has_log_gap;    /* changes before that one cannot be read */
    /* Either no file that holds records is damaged, or the change log supplied what was lost. */
    bool has_all_records;
} remains_t;

/* Reads the database under `directory`. Derived rows are left out unless `wants_derived`. */
status_t remains_gather(const char *directory, bool wants_derived, arena_t *arena, remains_t *self,
                        problem_t *problem);

#endif
