/* Rows of a file on their way to the shards. */
#ifndef GATEWAY_SERVICE_IMPORTS_BATCH_H
#define GATEWAY_SERVICE_IMPORTS_BATCH_H

#include "gateway/formats/reading/entry.h"
#include "gateway/service/abuse/screening.h"

typedef enum {
    OUTCOME_OPEN,
    OUTCOME_CREATED,
    OUTCOME_UNCHANGED,
    OUTCOME_SKIPPED,
    OUTCOME_REJECTED,
    OUTCOME_COUNT
} outcome_t;

typedef struct {
    entry_t entry; /* with its link complete, or the reason for its rejection */
    outcome_t outcome;
    bool is_derived;        /* it came without a code */
    bool has_left_its_host; /* which is none of the tenant's domains */
    int salt;
    bool may_loop;
    screening_t screening;
} import_row_t;

typedef struct {
    arena_t arena;
    import_row_t *rows;
    size_t count, bytes;
    uint64_t file_rows; /* one of which may give several links */
    bool is_last;
    decision_list_t blocks;
} batch_t;

static inline void import_row_reject(import_row_t *self, arena_t *arena, const problem_t *problem) {
    self->outcome = OUTCOME_REJECTED;
    self->entry.reason = arena_copy(arena, slice_of(problem->detail));
}

static inline bool import_row_is_retired_code(const import_row_t *self) {
    return self->entry.link.behaviour.state == LINK_DELETED;
}

#endif
