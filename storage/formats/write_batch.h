/* A record of a write-ahead log: the rows of one write, numbered consecutively. */
#ifndef STORAGE_FORMATS_WRITE_BATCH_H
#define STORAGE_FORMATS_WRITE_BATCH_H

#include "storage/formats/row.h"

uint64_t write_batch_first_sequence(slice_t batch);
uint64_t write_batch_row_count(slice_t batch);

/* False if it stopped at something that Shortwire does not write. */
bool write_batch_read(slice_t batch, row_visit_fn *visit, void *context);

#endif
