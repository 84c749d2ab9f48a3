/* One role's counters, gauges and histograms. Any thread may update them, without a lock. */
#ifndef PROTO_CONFIG_METRICS_H
#define PROTO_CONFIG_METRICS_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/codec/codec.h"
#include "proto/config/metric_table.h"
#include "proto/config/role.h"

#define METRIC_AS_ENUM(id, kind, roles, family, labels, help) METRIC_##id,
typedef enum { METRICS(METRIC_AS_ENUM) METRIC_COUNT } metric_t;

/* An OPTIONAL metric is a gauge that is left out while it has this value, as it does at first. */
enum { METRIC_ABSENT = -1 };

typedef struct metrics metrics_t;

metrics_t *metrics_new(role_t role);
void metrics_destroy(metrics_t **self_p);

/* A gauge is either always added to or always set. */
void metric_add(metrics_t *self, metric_t metric, int64_t amount);
void metric_set(metrics_t *self, metric_t metric, int64_t value);
void metric_observe(metrics_t *self, metric_t metric, int64_t duration_us);
/* For a histogram, the number of observations. */
int64_t metric_value(const metrics_t *self, metric_t metric);

/* clang-format off */
#define METRIC_SAMPLE_FIELDS(F, R) \
    F(R, 1, text, id) \
    F(R, 2, i64_list, values) /* one; for a histogram, a count a bucket and then the sum */
RECORD(metric_sample, METRIC_SAMPLE_FIELDS);
LIST(metric_sample);

#define METRIC_REPORT_FIELDS(F, R) \
    F(R, 1, metric_sample_list, samples)
RECORD(metric_report, METRIC_REPORT_FIELDS);
/* clang-format on */

metric_report_t metrics_report(const metrics_t *self, arena_t *arena);
/* The report for an actor that did not answer. */
metric_report_t metrics_report_down(arena_t *arena);

typedef struct {
    slice_t labels; /* added to every sample; may be empty */
    metric_report_t report;
} metric_source_t;

/* Prometheus text. */
void metrics_render(buffer_t *out, const metric_source_t *sources, size_t count);

#endif
