/* The threads that serve visits leave clicks in the intake. The collector numbers them and appends
 * them to the spool in batches, and the sender delivers the spool. The collector does not wait for
 * analytics, so a killed gateway loses only what is still in the intake. */
#include "gateway/clicks/clicks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/clicks/anonymizer.h"
#include "gateway/clicks/intake.h"
#include "gateway/clicks/sender.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/model/values/text.h"
#include "proto/wire/click_batch.h"

enum {
    /* A first click goes out quickly. Under load, a longer wait lets more clicks share one write to
     * their link's rollup. */
    QUIET_PAUSE_MS = 100,
    BUSY_PAUSE_MS = 500,
    BUSY_CLICKS = 100,
};

struct clicks {
    client_t *client;
    metrics_t *metrics;
    bot_patterns_t *bot_patterns;
    _Atomic(anonymizer_t *) anonymizer; /* made once the deployment's key is known */
    intake_t *intake;
    atomic_bool has_overflowed;
    spool_t *spool;
    sender_t *sender;
    thread_t *collector;

    /* Only the collector uses the rest. */
    char edge_pop[EDGE_POP_MAX_BYTES + 1];
    uint64_t source;
    uint64_t next_sequence;
};

static anonymizer_t *make_anonymizer(clicks_t *self) {
    arena_t arena = {0};
    anonymizer_t *made =
        anonymizer_new(client_cluster(self->client, &arena).hash_key, self->bot_patterns);
    arena_free(&arena);
    anonymizer_t *earlier = NULL;
    if (atomic_compare_exchange_strong(&self->anonymizer, &earlier, made))
        return made;
    anonymizer_destroy(&made);
    return earlier;
}

static anonymizer_t *anonymizer_of(clicks_t *self) {
    anonymizer_t *anonymizer = atomic_load_explicit(&self->anonymizer, memory_order_acquire);
    return anonymizer ? anonymizer : make_anonymizer(self);
}

bool clicks_is_bot(clicks_t *self, const click_visit_t *visit) {
    return anonymizer_is_bot(anonymizer_of(self), visit);
}

void clicks_record(clicks_t *self, const click_visit_t *visit) {
    click_draft_t draft;
    anonymizer_reduce(anonymizer_of(self), visit, &draft);
    metric_add(self->metrics, METRIC_CLICKS_RECORDED, 1);
    if (!intake_add(self->intake, &draft.click)) {
        metric_add(self->metrics, METRIC_CLICKS_DROPPED, 1);
        self->has_overflowed = true;
    }
    thread_note_work(self->collector);
    if (intake_take_alarm(self->intake))
        thread_wake(self->collector);
}

static void hand_over(clicks_t *self, const batch_writer_t *writer) {
    slice_t batch = batch_writer_finish(writer);
    problem_t problem;
    if (spool_append(self->spool, batch, clock_wall_ms(), &problem) == ST_OK) {
        sender_wake(self->sender);
    } else if (sender_try_now(self->sender, writer->arena, batch)) {
        log_rarely(LEVEL_WARNING, "clicks", "clicks bypass the spool: %s", problem.detail);
    } else {
        metric_add(self->metrics, METRIC_CLICKS_DROPPED, (int64_t)writer->count);
        log_rarely(LEVEL_ERROR, "clicks", "clicks are being dropped: %s", problem.detail);
    }
}

/* Returns how many clicks there were. */
static uint64_t collect(clicks_t *self) {
    uint64_t first = self->next_sequence;
    intake_collect(self->intake);
    click_t click;
    for (bool has_click = intake_next(self->intake, &click); has_click;) {
        arena_t arena = {0};
        batch_writer_t writer = {
            .arena = &arena, .source = self->source, .edge_pop = slice_of(self->edge_pop)};
        while (has_click && !batch_writer_is_full(&writer)) {
            click.sequence = self->next_sequence++;
            batch_writer_add(&writer, &click);
            has_click = intake_next(self->intake, &click);
        }
        hand_over(self, &writer);
        arena_free(&arena);
    }
    if (atomic_exchange(&self->has_overflowed, false))
        log_rarely(LEVEL_ERROR, "clicks",
                   "clicks are being dropped: they come faster than the spool's disk takes them");
    return self->next_sequence - first;
}

static void run_collector(void *context) {
    clicks_t *self = context;
    while (thread_pause_until_needed(self->collector,
                                     collect(self) < BUSY_CLICKS ? QUIET_PAUSE_MS : BUSY_PAUSE_MS))
        continue;
    collect(self);
}

static status_t choose_name(clicks_t *self, const char *given, problem_t *problem) {
    char host[EDGE_POP_MAX_BYTES + 1] = "";
    if (!given[0])
        gethostname(host, sizeof host);
    slice_t name = given[0] ? slice_of(given) : slice_at(host, strnlen(host, EDGE_POP_MAX_BYTES));
    if (name.len > EDGE_POP_MAX_BYTES || !slice_is_utf8(name) || text_has_control(name))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--name must be text of at most %d bytes without control characters",
                           EDGE_POP_MAX_BYTES);
    slice_copy_to(self->edge_pop, name);
    return ST_OK;
}

static status_t load_bot_patterns(clicks_t *self, const char *path, problem_t *problem) {
    if (!path[0])
        return ST_OK;
    self->bot_patterns = bot_patterns_load(path, problem);
    return self->bot_patterns ? ST_OK : problem->status;
}

clicks_t *clicks_start(client_t *client, const settings_t *settings, metrics_t *metrics,
                       const char *directory, problem_t *problem) {
    clicks_t *self = memory_new(sizeof *self);
    self->client = client;
    self->metrics = metrics;
    self->source = random_id();
    arena_t arena = {0};
    if (choose_name(self, settings->name, problem) == ST_OK &&
        load_bot_patterns(self, settings->bot_patterns, problem) == ST_OK)
        self->spool = spool_open(path_join(&arena, directory, "spool"),
                                 (uint64_t)settings->spool_mb << 20, problem);
    arena_free(&arena);
    if (!self->spool) {
        bot_patterns_destroy(&self->bot_patterns);
        free(self);
        return NULL;
    }
    /* One half fills while the other is collected. */
    self->intake = intake_new(settings->memory.sizes[MEMORY_CLICK_INTAKE] / 2);
    self->sender = sender_start(client, self->spool, metrics);
    thread_start(&self->collector, "sw-click-batch", run_collector, self);
    return self;
}

void clicks_stop(clicks_t **self_p) {
    clicks_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->collector);
    sender_stop(&self->sender);
    spool_close(&self->spool);
    intake_destroy(&self->intake);
    anonymizer_t *anonymizer = self->anonymizer;
    anonymizer_destroy(&anonymizer);
    bot_patterns_destroy(&self->bot_patterns);
    free(self);
    *self_p = NULL;
}
