/* Asking Google Safe Browsing about destinations, in batches, on a thread of its own. */
#ifndef PROTO_SCREENING_SAFE_BROWSING_SAFE_BROWSING_H
#define PROTO_SCREENING_SAFE_BROWSING_SAFE_BROWSING_H

#include "proto/config/metrics.h"
#include "proto/config/settings.h"
#include "proto/model/links/link_name.h"

enum { SAFE_BROWSING_QUEUE_MAX = 20000 };

typedef struct {
    link_name_t name;
    slice_t url;
} suspect_t;

/* Called on that thread for each match. After a failure it is called again later. */
typedef status_t threat_fn(void *context, const suspect_t *suspect, slice_t threat_type,
                           uint64_t score);

typedef struct safe_browsing safe_browsing_t;

/* Leaves NULL in `self_p` if no key is configured. */
status_t safe_browsing_start(const settings_t *settings, metrics_t *metrics, threat_fn *on_threat,
                             void *context, safe_browsing_t **self_p, problem_t *problem);
void safe_browsing_stop(safe_browsing_t **self_p);

/* Copies the suspect into the queue, or counts it as dropped if that is full. Never waits. */
void safe_browsing_submit(safe_browsing_t *self, const suspect_t *suspect);

typedef struct {
    uint64_t queued; /* including those of the request that is under way */
    uint64_t done;   /* all that have left the queue since the start */
} safe_browsing_counts_t;

safe_browsing_counts_t safe_browsing_counts(safe_browsing_t *self);

#endif
