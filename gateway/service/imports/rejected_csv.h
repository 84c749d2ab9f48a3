/* An import's rejected rows as a CSV file for a spreadsheet. All but the last 64 KiB wait in a file
 * without a name, so their number costs no memory. */
#ifndef GATEWAY_SERVICE_IMPORTS_REJECTED_CSV_H
#define GATEWAY_SERVICE_IMPORTS_REJECTED_CSV_H

#include "gateway/service/imports/batch.h"

/* A spreadsheet has room for little more than a million rows. */
enum { REJECTED_CSV_MAX_ROWS = 1000000, REJECTED_CSV_MAX_BYTES = 128 * 1024 * 1024 };

typedef struct rejected_csv rejected_csv_t;

/* The file is made in `directory`, which must outlast it. */
rejected_csv_t *rejected_csv_new(const char *directory);
void rejected_csv_destroy(rejected_csv_t **self_p);

/* Beyond the bounds, or once the disk has refused some, further rows are left out. */
void rejected_csv_add(rejected_csv_t *self, const import_row_t *row);
uint64_t rejected_csv_rows(const rejected_csv_t *self);

/* Hands the text over in pieces of whole lines. False if `take` or the disk failed. */
bool rejected_csv_read(rejected_csv_t *self, bool (*take)(void *context, slice_t lines),
                       void *context);

#endif
