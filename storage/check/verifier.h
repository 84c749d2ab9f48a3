/* What the checks of the four roles share. */
#ifndef STORAGE_CHECK_VERIFIER_H
#define STORAGE_CHECK_VERIFIER_H

#include "storage/check/check.h"
#include "storage/core/journal.h"

typedef struct {
    const identity_t *identity;
    const cluster_t *cluster;
    findings_t *findings;
    arena_t *arena; /* lasts as long as the verdict */
    view_t view;    /* of the store; its arena lasts for one row */

    /* A store that starts empty, for the rows that should be there. */
    journal_t *expected;
} verifier_t;

/* The view for what must outlast a row. */
static inline view_t verifier_lasting_view(const verifier_t *self) {
    return (view_t){.store = self->view.store, .arena = self->arena, .problem = self->view.problem};
}

typedef status_t row_fn(verifier_t *self, slice_t key, slice_t value, void *context);

/* Visits the rows in order. */
status_t verifier_walk(verifier_t *self, family_t family, key_range_t range, row_fn *visit,
                       void *context);

void verifier_fault(verifier_t *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* A key as printable ASCII. */
const char *verifier_show(const verifier_t *self, slice_t key);

/* These note a fault and give false, for bytes that are no such record and for a record that is
 * not under the key that its content calls for. */
bool verifier_decode(verifier_t *self, slice_t key, slice_t value, const codec_type_t *type,
                     void *record);
bool verifier_expect_key(verifier_t *self, slice_t key, slice_t proper);

/* Looks for a record that another refers to. ST_NOT_FOUND also if it cannot be decoded. */
status_t verifier_find(verifier_t *self, slice_t key, const codec_type_t *type);

/* Stores what has been added to `expected`. A walk does so whenever that has grown large. */
status_t verifier_commit_expected(verifier_t *self);
/* Has the expected rows count bytes as far as the store has. Call it before the first record. */
status_t verifier_expect_stored_bytes(verifier_t *self);

/* Notes each stored derived row in the range that differs from the expected ones. Unless `same`
 * is NULL, it may accept two values whose bytes differ. */
typedef bool same_fn(arena_t *arena, slice_t key, slice_t stored, slice_t expected);
status_t verifier_compare_derived(verifier_t *self, key_range_t range, same_fn *same);

typedef status_t role_check_fn(verifier_t *self);
role_check_fn check_shard, check_allocator, check_directory, check_analytics;

#endif
