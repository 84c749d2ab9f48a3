/* The format of write-ahead logs and manifests: records with checksums, in blocks of 32 KiB. */
#ifndef STORAGE_FORMATS_RECORD_LOG_H
#define STORAGE_FORMATS_RECORD_LOG_H

#include "storage/formats/disk_file.h"

typedef struct {
    uint64_t intact_bytes; /* where the last record before any damage ends */
    /* An intact record follows damaged bytes. An interrupted write cannot cause that. */
    bool has_hole;
} record_log_scan_t;

/* `record` is valid only during the call. */
typedef void record_visit_fn(void *context, slice_t record);

/* Visits every whole record, also those after a hole. */
record_log_scan_t record_log_read(disk_file_t *file, record_visit_fn *visit, void *context);

#endif
