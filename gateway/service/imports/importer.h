/* Importing a file as it arrives. One batch of rows is stored while the next is read. An import
 * that stops leaves whole links behind, and the same file again adds the rest. */
#ifndef GATEWAY_SERVICE_IMPORTS_IMPORTER_H
#define GATEWAY_SERVICE_IMPORTS_IMPORTER_H

#include "gateway/formats/reading/reader.h"
#include "gateway/service/imports/batch.h"

enum { REJECTIONS_KEPT = 10000, SAMPLES_KEPT = 5 };

typedef struct {
    slice_t domain; /* as typed; for links that are on none of the tenant's */
    bool is_dry_run;
    date_order_t date_order;
    const char *encoding; /* NULL unless the user named one */
} import_options_t;

typedef struct {
    uint64_t line;
    slice_t reason;
} rejection_t;

typedef struct {
    uint64_t line;
    outcome_t outcome;
    link_t link;
} import_sample_t;

typedef struct {
    uint64_t counts[OUTCOME_COUNT];
    uint64_t lacking_password, moved_from_host; /* of those created */
    slice_t first_host_left;
    struct {
        rejection_t *items;
        size_t count;
    } rejections; /* the first ones */
    import_sample_t samples[SAMPLES_KEPT];
    size_t sample_count;
    recognition_t recognition;
} import_report_t;

typedef struct importer importer_t;

/* Start from NULL, and destroy it whatever the result. Failures go to the operation's problem. */
status_t importer_open(const operation_t *operation, import_options_t options, importer_t **self_p);
void importer_destroy(importer_t **self_p);

/* After the last bytes, every link that it made is on disk. */
status_t importer_feed(importer_t *self, slice_t bytes, bool is_last);

/* Also after a failure. It lasts as long as the importer. */
const import_report_t *importer_report(importer_t *self);

#endif
