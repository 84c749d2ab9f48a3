/* A table (an .sst file), as store_tune has RocksDB write it: format 5 with XXH3 checksums, and
 * with its index in partitions. Version 0.1.0 wrote format 6 on Debian 13. */
#ifndef STORAGE_FORMATS_SST_FILE_H
#define STORAGE_FORMATS_SST_FILE_H

#include "storage/formats/disk_file.h"
#include "storage/formats/row.h"

/* How much of a table to read. Each depth includes the one before it. */
typedef enum {
    SST_OUTLINE,    /* the footer and the blocks that it leads to directly */
    SST_PARTITIONS, /* those of the index and the filter */
    SST_ROWS
} sst_depth_t;

typedef struct {
    uint64_t damaged_parts;
    uint64_t first_damage; /* its offset */
    bool knows_family;
    uint64_t family; /* that the table says it belongs to */
} sst_scan_t;

/* Verifies checksums. */
sst_scan_t sst_verify(disk_file_t *file, sst_depth_t depth);

/* Visits the rows of every intact block, also if the footer or the index is lost. The rows get
 * that `family`, and some may then come twice. */
sst_scan_t sst_read(disk_file_t *file, uint64_t family, row_visit_fn *visit, void *context);

#endif
