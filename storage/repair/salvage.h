/* Reading what can still be read from one role's stopped data directory, however damaged it is. */
#ifndef STORAGE_REPAIR_SALVAGE_H
#define STORAGE_REPAIR_SALVAGE_H

#include "proto/base/status.h"
#include "proto/wire/envelope.h"

/* The key and value are valid only during the call. A failure ends the salvage with that status. */
typedef status_t salvage_record_fn(void *context, slice_t key, slice_t value, problem_t *problem);

typedef struct {
    uint64_t records;
    position_t position; /* the newest change that the directory is known to have held */
    /* Something was unreadable or missing, so records may be absent, or older than they were. */
    bool is_incomplete;
    text_list_t damage; /* what that was, in words that name the files */
} salvage_report_t;

/* Calls `each` with the newest readable value of every record, in the order of the keys. Changes
 * nothing in `directory`; its working files go under $TMPDIR. Damage goes in the report, whose text
 * is in `arena`, so a failure means that the salvage itself could not be made. */
status_t salvage_records(const char *directory, salvage_record_fn *each, void *context,
                         arena_t *arena, salvage_report_t *report, problem_t *problem);

#endif
