/* The format of write-ahead logs and manifests: records with checksums, in blocks of 32 KiB. */
#ifndef STORAGE_FORMATS_RECORD_LOG_H
#define STORAGE_FORMATS_RECORD_LOG_H

#include "storage/formats/disk_file.h"

typedef struct {
    uint64_t intact_bytes; /* the end of the last whole record before anything else */
    /* A whole record follows bytes that are none. An interrupted write cannot leave that. */
    bool has_hole;
} record_log_scan_t;

/* The record lasts until it returns. */
typedef void record_visit_fn(void *context, slice_t record);

/* Visits every whole record, also those after a hole. */
record_log_scan_t record_log_read(disk_file_t *file, record_visit_fn *visit, void *context);

#endif
