/* HyperLogLog sketches of visitors' marks. A sketch's bytes depend only on the set of marks in it,
 * never on their order or on how they were grouped. */
#ifndef STORAGE_ANALYTICS_SKETCH_H
#define STORAGE_ANALYTICS_SKETCH_H

#include "proto/model/clicks/click.h"

/* The register bits of a sketch once it is dense: 12 KiB with a standard error of 0.8%, or 1.5 KiB
 * with 2.3%. While it is sparse it takes three bytes a mark and loses nothing. */
typedef enum { SKETCH_FINE = MARK_REGISTER_BITS, SKETCH_COARSE = 11 } sketch_precision_t;

/* A zeroed one is empty and ready. */
typedef struct {
    struct {
        uint32_t *items;
        size_t count;
    } few;
    uint8_t *fine;   /* a rank a register, once there are more than a few marks */
    uint8_t *coarse; /* the same, once a coarse sketch was added */
} sketch_builder_t;

void sketch_add_mark(sketch_builder_t *self, arena_t *arena, uint32_t mark);
/* Safe for any bytes. */
void sketch_add_sketch(sketch_builder_t *self, arena_t *arena, slice_t sketch);
/* Coarse in any case if a coarse sketch was added. */
slice_t sketch_finish(sketch_builder_t *self, arena_t *arena, sketch_precision_t precision);

/* The number of distinct visitors, in constant time. */
uint64_t sketch_estimate(slice_t sketch);

#endif
