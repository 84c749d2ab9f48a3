#include "proto/config/metrics.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/memory.h"
#include "proto/base/thread.h"

static const int64_t bucket_limits_us[] = {50,    100,   250,    500,    1000,    2500,   5000,
                                           10000, 25000, 100000, 250000, 1000000, 5000000};

enum {
    BUCKETS = COUNT_OF(bucket_limits_us) + 1,
    /* Threads spread over stripes so that busy ones do not fight over a cache line. */
    STRIPES = 16,
};

typedef enum { KIND_COUNTER, KIND_GAUGE, KIND_OPTIONAL, KIND_HISTOGRAM } kind_t;
static const char *const kind_names[] = {"counter", "gauge", "gauge", "histogram"};
#define CELLS(kind) ((kind) == KIND_HISTOGRAM ? BUCKETS + 1 : 1)

#define AS_CELLS(id, kind, roles, family, labels, help) _Atomic int64_t id[CELLS(KIND_##kind)];
typedef struct {
    METRICS(AS_CELLS)
} stripe_t;

typedef struct {
    const char *id, *family, *labels, *help;
    kind_t kind;
    unsigned roles;
    size_t cells, offset;
} row_t;

#define AS_ROW(id, kind, roles, family, labels, help)                                              \
    {#id, family, labels, help, KIND_##kind, roles, CELLS(KIND_##kind), offsetof(stripe_t, id)},
static const row_t rows[] = {METRICS(AS_ROW)};

struct metrics {
    role_t role;
    stripe_t stripes[STRIPES];
};

static _Atomic int64_t *cells_of(const metrics_t *self, size_t stripe, metric_t metric) {
    return (_Atomic int64_t *)((char *)&self->stripes[stripe] + rows[metric].offset);
}

static size_t own_stripe(void) {
    return thread_number() % STRIPES;
}

metrics_t *metrics_new(role_t role) {
    metrics_t *self = memory_new(sizeof *self);
    self->role = role;
    metric_set(self, METRIC_UP, 1);
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++)
        if (rows[metric].kind == KIND_OPTIONAL)
            metric_set(self, metric, METRIC_ABSENT);
    return self;
}

void metrics_destroy(metrics_t **self_p) {
    free(*self_p);
    *self_p = NULL;
}

void metric_add(metrics_t *self, metric_t metric, int64_t amount) {
    atomic_fetch_add_explicit(cells_of(self, own_stripe(), metric), amount, memory_order_relaxed);
}

void metric_set(metrics_t *self, metric_t metric, int64_t value) {
    *cells_of(self, 0, metric) = value;
}

void metric_observe(metrics_t *self, metric_t metric, int64_t duration_us) {
    _Atomic int64_t *cells = cells_of(self, own_stripe(), metric);
    size_t bucket = 0;
    while (bucket < BUCKETS - 1 && duration_us > bucket_limits_us[bucket])
        bucket++;
    atomic_fetch_add_explicit(&cells[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&cells[BUCKETS], duration_us, memory_order_relaxed);
}

static int64_t cell_total(const metrics_t *self, metric_t metric, size_t cell) {
    int64_t total = 0;
    for (size_t stripe = 0; stripe < STRIPES; stripe++)
        total += cells_of(self, stripe, metric)[cell];
    return total;
}

int64_t metric_value(const metrics_t *self, metric_t metric) {
    int64_t total = 0;
    for (size_t cell = 0; cell < rows[metric].cells && cell < BUCKETS; cell++)
        total += cell_total(self, metric, cell);
    return total;
}

static metric_sample_t zero_sample(arena_t *arena, metric_t metric) {
    return (metric_sample_t){
        .id = slice_of(rows[metric].id),
        .values = {ARENA_ARRAY(arena, int64_t, rows[metric].cells), rows[metric].cells}};
}

metric_report_t metrics_report(const metrics_t *self, arena_t *arena) {
    metric_sample_list_t samples = {ARENA_ARRAY(arena, metric_sample_t, METRIC_COUNT), 0};
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        if (!(rows[metric].roles & 1U << self->role))
            continue;
        metric_sample_t sample = zero_sample(arena, metric);
        for (size_t cell = 0; cell < sample.values.count; cell++)
            sample.values.items[cell] = cell_total(self, metric, cell);
        if (rows[metric].kind != KIND_OPTIONAL || sample.values.items[0] != METRIC_ABSENT)
            samples.items[samples.count++] = sample;
    }
    return (metric_report_t){samples};
}

metric_report_t metrics_report_down(arena_t *arena) {
    metric_sample_t *sample = ARENA_ARRAY(arena, metric_sample_t, 1);
    *sample = zero_sample(arena, METRIC_UP);
    return (metric_report_t){{sample, 1}};
}

/* Writes a line up to its value. */
static void start_line(buffer_t *out, const row_t *row, const char *suffix, slice_t source_labels,
                       const char *bucket) {
    buffer_printf(out, "shortwire_%s%s", row->family, suffix);
    const slice_t parts[] = {source_labels, slice_of(row->labels), slice_of(bucket)};
    char separator = '{';
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].len) {
            buffer_printf(out, "%c%.*s", separator, SLICE_ARG(parts[i]));
            separator = ',';
        }
    }
    buffer_add_text(out, separator == ',' ? "} " : " ");
}

static void render_sample(buffer_t *out, const row_t *row, slice_t labels, const int64_t *values) {
    if (row->cells == 1) {
        start_line(out, row, "", labels, NULL);
        buffer_printf(out, "%" PRId64 "\n", values[0]);
        return;
    }
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        char limit[32] = "le=\"+Inf\"";
        if (bucket < BUCKETS - 1)
            snprintf(limit, sizeof limit, "le=\"%g\"", (double)bucket_limits_us[bucket] / 1e6);
        count += (uint64_t)values[bucket];
        start_line(out, row, "_bucket", labels, limit);
        buffer_printf(out, "%" PRIu64 "\n", count);
    }
    start_line(out, row, "_sum", labels, NULL);
    buffer_printf(out, "%.6f\n", (double)values[BUCKETS] / 1e6);
    start_line(out, row, "_count", labels, NULL);
    buffer_printf(out, "%" PRIu64 "\n", count);
}

void metrics_render(buffer_t *out, const metric_source_t *sources, size_t count) {
    for (const row_t *row = rows; row < rows + METRIC_COUNT; row++) {
        if (row->help[0])
            buffer_printf(out, "# HELP shortwire_%s %s\n# TYPE shortwire_%s %s\n", row->family,
                          row->help, row->family, kind_names[row->kind]);
        for (const metric_source_t *source = sources; source < sources + count; source++) {
            for (size_t i = 0; i < source->report.samples.count; i++) {
                const metric_sample_t *sample = &source->report.samples.items[i];
                if (slice_is(sample->id, row->id) && sample->values.count == row->cells)
                    render_sample(out, row, source->labels, sample->values.items);
            }
        }
    }
}
