#include "proto/client/id_pool.h"

#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/model/links/generated_code.h"

enum { LEASE_TIMEOUT_MS = 2000, RETRY_MS = 50, HELD_RANGES = 2 };

typedef struct {
    uint64_t id;
    uint64_t next;
    uint64_t left;
    uint64_t size;
    int64_t expires_at_ms;
    uint8_t key[GENERATED_CODE_KEY_BYTES];
} held_range_t;

struct id_pool {
    client_t *client;
    metrics_t *metrics;
    uint64_t instance;
    thread_t *thread;
    atomic_bool has_leased;

    pthread_mutex_t mutex;
    condvar_t attempted;
    held_range_t ranges[HELD_RANGES]; /* the one in use, then the next */
    size_t range_count;
    uint64_t exhausted[HELD_RANGES]; /* not yet reported */
    size_t exhausted_count;
    uint64_t failures;
    problem_t last_failure;
};

static void publish(const id_pool_t *self) {
    uint64_t left = 0;
    for (size_t i = 0; i < self->range_count; i++)
        left += self->ranges[i].left;
    metric_set(self->metrics, METRIC_IDS_LEFT, (int64_t)left);
}

static void drop_first(id_pool_t *self) {
    self->ranges[0] = self->ranges[1];
    self->range_count--;
}

static bool is_running_low(const id_pool_t *self) {
    return self->range_count == 0 ||
           (self->range_count == 1 && self->ranges[0].left <= self->ranges[0].size / 2);
}

static status_t ask_for_lease(id_pool_t *self, arena_t *arena, u64_list_t exhausted,
                              held_range_t *held, problem_t *problem) {
    lease_request_t request = {self->instance, exhausted};
    lease_t lease = {0};
    TRY(client_ask(self->client, arena, &EXCHANGE(RANGE_LEASE, &request, &lease), LEASE_TIMEOUT_MS,
                   problem));
    const range_t *range = &lease.range;
    if (lease.permutation_key.len != sizeof held->key || range->start_range > range->end_range ||
        range->end_range >= GENERATED_CODE_IDS)
        return problem_set(problem, ST_BAD_MESSAGE, "the allocator sent an impossible range");
    uint64_t size = range->end_range - range->start_range + 1;
    *held = (held_range_t){range->id, range->start_range, size, size, range->expires_at_ms, {0}};
    slice_copy_to((char *)held->key, lease.permutation_key);
    return ST_OK;
}

static int64_t lease_if_low(void *context, arena_t *arena) {
    id_pool_t *self = context;
    uint64_t exhausted[HELD_RANGES];
    pthread_mutex_lock(&self->mutex);
    /* Nobody else can get an expired range, so it stays in use until another has been leased. */
    int64_t now_ms = clock_wall_ms();
    if (self->range_count == HELD_RANGES && self->ranges[0].expires_at_ms <= now_ms)
        drop_first(self);
    bool is_wanted =
        is_running_low(self) || (self->range_count == 1 && self->ranges[0].expires_at_ms <= now_ms);
    size_t reported = self->exhausted_count;
    memcpy(exhausted, self->exhausted, sizeof exhausted);
    pthread_mutex_unlock(&self->mutex);
    if (!is_wanted)
        return MINUTE_MS;

    held_range_t held = {0};
    problem_t problem;
    status_t status =
        ask_for_lease(self, arena, (u64_list_t){exhausted, reported}, &held, &problem);
    pthread_mutex_lock(&self->mutex);
    if (status == ST_OK) {
        self->ranges[self->range_count++] = held;
        self->exhausted_count -= reported;
        memmove(self->exhausted, self->exhausted + reported,
                self->exhausted_count * sizeof *exhausted);
        self->has_leased = true;
        publish(self);
    } else {
        self->failures++;
        self->last_failure = problem;
    }
    condvar_broadcast(&self->attempted);
    pthread_mutex_unlock(&self->mutex);
    return RETRY_MS;
}

static status_t await_range(id_pool_t *self, int64_t until_ms, problem_t *problem) {
    uint64_t failures = self->failures;
    if (!self->range_count)
        thread_wake(self->thread);
    while (!self->range_count) {
        if (!condvar_wait(&self->attempted, &self->mutex, until_ms))
            return problem_set(
                problem, ST_TIMEOUT,
                "the allocator did not answer in time; try again shortly, or give a custom_alias");
        /* A busy allocator has more IDs within moments. */
        if (!self->range_count && self->failures != failures &&
            self->last_failure.status != ST_BUSY)
            return problem_set(
                problem, self->last_failure.status,
                "there are no leased IDs left, and %s. Links with a custom_alias need none",
                self->last_failure.detail);
    }
    return ST_OK;
}

static slice_t take_code(id_pool_t *self, arena_t *arena) {
    held_range_t *range = &self->ranges[0];
    slice_t code = generated_code_of_id(arena, range->key, range->next++,
                                        (unsigned)client_region_ownership(self->client).own);
    if (--range->left == 0) {
        if (self->exhausted_count < HELD_RANGES)
            self->exhausted[self->exhausted_count++] = range->id;
        drop_first(self);
    }
    if (is_running_low(self))
        thread_wake(self->thread);
    publish(self);
    return code;
}

status_t id_pool_next_code(id_pool_t *self, arena_t *arena, int64_t timeout_ms, slice_t *code,
                           problem_t *problem) {
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    status_t status;
    pthread_mutex_lock(&self->mutex);
    do {
        status = await_range(self, until_ms, problem);
        if (status == ST_OK)
            *code = take_code(self, arena);
    } while (status == ST_OK && code_is_reserved(*code));
    pthread_mutex_unlock(&self->mutex);
    return status;
}

void id_pool_drop_ranges(id_pool_t *self) {
    pthread_mutex_lock(&self->mutex);
    self->range_count = 0;
    publish(self);
    pthread_mutex_unlock(&self->mutex);
    thread_wake(self->thread);
}

id_pool_t *id_pool_start(client_t *client, metrics_t *metrics) {
    id_pool_t *self = memory_new(sizeof *self);
    self->client = client;
    self->metrics = metrics;
    self->instance = random_id();
    pthread_mutex_init(&self->mutex, NULL);
    thread_repeat(&self->thread, "sw-id-pool", lease_if_low, self);
    return self;
}

void id_pool_stop(id_pool_t **self_p) {
    id_pool_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

bool id_pool_has_leased(const id_pool_t *self) {
    return self->has_leased;
}
