/* A set of slots. As bytes, slot n is bit n % 8 of byte n / 8. */
#ifndef PROTO_MODEL_CLUSTER_SLOT_SET_H
#define PROTO_MODEL_CLUSTER_SLOT_SET_H

#include "proto/model/links/code.h"

typedef struct {
    uint8_t bits[SLOT_COUNT / 8];
} slot_set_t;

static inline bool slot_set_has(const slot_set_t *self, unsigned slot) {
    return self->bits[slot / 8] >> slot % 8 & 1;
}

static inline void slot_set_add(slot_set_t *self, unsigned slot) {
    self->bits[slot / 8] |= 1U << slot % 8;
}

static inline void slot_set_remove(slot_set_t *self, unsigned slot) {
    self->bits[slot / 8] &= (uint8_t) ~(1U << slot % 8);
}

static inline unsigned slot_set_count(const slot_set_t *self) {
    unsigned count = 0;
    for (size_t i = 0; i < sizeof self->bits; i++)
        count += (unsigned)__builtin_popcount(self->bits[i]);
    return count;
}

static inline void slot_set_add_all(slot_set_t *self, const slot_set_t *other) {
    for (size_t i = 0; i < sizeof self->bits; i++)
        self->bits[i] |= other->bits[i];
}

static inline slot_set_t slot_set_without(slot_set_t self, const slot_set_t *other) {
    for (size_t i = 0; i < sizeof self.bits; i++)
        self.bits[i] &= (uint8_t)~other->bits[i];
    return self;
}

static inline slice_t slot_set_bytes(const slot_set_t *self) {
    return slice_at(self->bits, sizeof self->bits);
}

static inline slot_set_t slot_set_of_bytes(slice_t bytes) {
    slot_set_t set = {0};
    slice_copy_to((char *)set.bits, slice_head(bytes, sizeof set.bits));
    return set;
}

/* Checks that the answers of several shards cover each slot exactly once. Zeroed is none yet. */
typedef struct {
    slot_set_t seen;
    unsigned count;
} coverage_t;

static inline void coverage_add(coverage_t *self, slice_t slot_set) {
    slot_set_t slots = slot_set_of_bytes(slot_set);
    slot_set_add_all(&self->seen, &slots);
    self->count += slot_set_count(&slots);
}

static inline bool coverage_is_exact(const coverage_t *self) {
    return self->count == SLOT_COUNT && slot_set_count(&self->seen) == SLOT_COUNT;
}

#endif
