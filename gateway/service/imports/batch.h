/* Rows of a file on their way to the shards. */
#ifndef GATEWAY_SERVICE_IMPORTS_BATCH_H
#define GATEWAY_SERVICE_IMPORTS_BATCH_H

#include "gateway/service/abuse/screening.h"
#include "gateway/formats/reading/entry.h"

typedef enum {
    FATE_OPEN,
    FATE_CREATED,
    FATE_UNCHANGED,
    FATE_SKIPPED,
    FATE_REJECTED,
    FATE_COUNT
} fate_t;

typedef struct {
    entry_t entry; /* with its link complete, or the reason for its rejection */
    fate_t fate;
    bool is_derived;        /* it came without a code */
    bool has_left_its_host; /* which is none of the tenant's domains */
    int salt;
    bool may_loop;
    screening_t screening;
} parcel_t;

typedef struct {
    arena_t arena;
    parcel_t *parcels;
    size_t count, bytes;
    decision_list_t blocks;
} batch_t;

static inline void parcel_reject(parcel_t *self, arena_t *arena, const problem_t *problem) {
    self->fate = FATE_REJECTED;
    self->entry.reason = arena_copy(arena, slice_of(problem->detail));
}

static inline bool parcel_is_retired_code(const parcel_t *self) {
    return self->entry.link.behaviour.state == LINK_DELETED;
}

#endif
