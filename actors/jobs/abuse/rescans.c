#include "actors/jobs/abuse/rescans.h"

#include <inttypes.h>
#include <xxhash.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"
#include "proto/client/link_walk.h"
#include "proto/model/links/code.h"
#include "proto/screening/takedowns.h"

/* A rescan rests this many times as long as it works. */
enum { LOOK_MS = 250, RETRY_MS = 2000, REST_RATIO = 2 };

/* In place of a digest: during a rescan, the links match neither the old one nor the new. */
enum { UNFINISHED = 1 };

typedef struct rescan rescan_t;

typedef struct {
    screener_t *screener;
    arena_t *arena;
    int64_t now_ms;
} operation_t;

struct rescan {
    /* What the links are to be checked against; 0 for nothing. */
    uint64_t (*digest_of)(const operation_t *operation);
    status_t (*check)(rescan_t *self, const operation_t *operation, const link_t *link);
    screener_t *screener;
    metrics_t *metrics;
    const char *path;
    thread_t *thread;
    atomic_bool is_due[SLOT_COUNT];
    int64_t rest_us;
};

struct rescans {
    rescan_t lists, safe_browsing;
    arena_t arena;
};

typedef struct {
    const operation_t *operation;
    uint64_t digest;
} digester_t;

static void add_host(slice_t record, void *context) {
    digester_t *self = context;
    revocation_t revocation;
    if (DECODE(self->operation->arena, revocation, record, &revocation) &&
        revocation_is_in_force(&revocation, self->operation->now_ms))
        self->digest = XXH3_64bits_withSeed(record.ptr, record.len, self->digest);
}

static uint64_t digest_lists(const operation_t *operation) {
    screener_t *screener = operation->screener;
    digester_t self = {operation, 0};
    if (!lists_are_empty(screener->lists))
        self.digest = lists_digest(screener->lists) + (uint64_t)screener->settings->revoke_score;
    directory_cache_visit(screener->directory_cache,
                          account_key(operation->arena, ACCOUNT_REVOKED_HOST, SLICE("")), add_host,
                          &self);
    return self.digest;
}

static status_t check_lists(rescan_t *self, const operation_t *operation, const link_t *link) {
    revocation_t revocation;
    host_mark_t mark = {link->name, link->version,
                        takedown_of_hosts(self->screener->directory_cache, operation->arena,
                                          &link->behaviour, operation->now_ms, &revocation)};
    exchange_t exchange = EXCHANGE(LINK_MARK_HOST, &mark, NULL);
    exchange.slot = code_slot(link->name.domain, link->name.code);
    if (mark.has_revoked_host != link->has_revoked_host)
        TRY(client_ask(self->screener->client, operation->arena, &exchange,
                       self->screener->settings->actor_timeout_ms, NULL));
    metric_add(self->metrics, METRIC_RESCANNED_LINKS, 1);
    if (revocation_is_in_force(&link->revocation, operation->now_ms))
        return ST_OK;
    return screener_check_lists(self->screener, operation->arena, &link->name,
                                behaviour_urls(operation->arena, &link->behaviour));
}

static uint64_t digest_period(const operation_t *operation) {
    return (uint64_t)(operation->now_ms /
                      (operation->screener->settings->safe_browsing_rescan_h * HOUR_MS));
}

static status_t check_safe_browsing(rescan_t *self, const operation_t *operation,
                                    const link_t *link) {
    /* New links go first. */
    enum { ROOM_TO_LEAVE = 2000 };
    while (safe_browsing_room(self->screener->safe_browsing) < ROOM_TO_LEAVE)
        if (!thread_pause(self->thread, LOOK_MS))
            return ST_BUSY;
    if (!revocation_is_in_force(&link->revocation, operation->now_ms))
        screener_submit(self->screener, operation->arena, &link->name,
                        behaviour_urls(operation->arena, &link->behaviour));
    return ST_OK;
}

static status_t scan_part(rescan_t *self, arena_t *arena, link_walk_t *walk) {
    operation_t operation = {self->screener, arena, clock_wall_ms()};
    int64_t started_us = clock_steady_us();
    link_list_t links;
    TRY(link_walk_next(walk, self->screener->client, arena,
                       self->screener->settings->actor_timeout_ms, &links, NULL));
    self->rest_us += REST_RATIO * (clock_steady_us() - started_us);
    for (size_t i = 0; i < links.count; i++)
        TRY(thread_should_stop(self->thread) ? ST_BUSY
                                             : self->check(self, &operation, &links.items[i]));
    int64_t rest_ms = self->rest_us / 1000;
    self->rest_us %= 1000;
    return thread_pause(self->thread, rest_ms) ? ST_OK : ST_BUSY;
}

/* False if some slots are still due, as their shard is down. The others do not wait for those. */
static bool scan_due_slots(rescan_t *self, arena_t *arena) {
    bool is_complete = true;
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
        if (!self->is_due[slot] || !atomic_exchange(&self->is_due[slot], false))
            continue;
        link_walk_t walk = {.only_own = true, .slot = slot};
        status_t status = thread_should_stop(self->thread) ? ST_BUSY : ST_OK;
        while (status == ST_OK && walk.slot == slot) {
            status = scan_part(self, arena, &walk);
            arena_reset(arena);
        }
        if (status != ST_OK) {
            self->is_due[slot] = true;
            is_complete = false;
        }
    }
    return is_complete;
}

static uint64_t load_finished(const rescan_t *self, arena_t *arena) {
    slice_t text;
    uint64_t digest = 0;
    if (!path_exists(self->path))
        return 0;
    bool is_read = file_read(arena, self->path, 64, &text, &(problem_t){0}) == ST_OK &&
                   slice_to_u64(slice_trim(text), &digest);
    return is_read ? digest : UNFINISHED;
}

static void save_finished(const rescan_t *self, arena_t *arena, uint64_t digest) {
    problem_t problem;
    if (file_replace(self->path, arena_printf(arena, "%" PRIu64 "\n", digest), &problem) != ST_OK)
        log_rarely(LEVEL_WARNING, "abuse", "%s", problem.detail);
}

static void run(void *context) {
    rescan_t *self = context;
    arena_t arena = {0};
    uint64_t finished = load_finished(self, &arena), begun = finished;
    for (bool is_complete = true; thread_pause(self->thread, is_complete ? LOOK_MS : RETRY_MS);
         arena_reset(&arena)) {
        if (!directory_cache_is_loaded(self->screener->directory_cache))
            continue;
        operation_t operation = {self->screener, &arena, clock_wall_ms()};
        uint64_t digest = self->digest_of(&operation);
        if ((self->check == check_lists && atomic_exchange(&self->screener->needs_rescan, false)) ||
            digest != begun) {
            begun = digest;
            finished = UNFINISHED;
            save_finished(self, &arena, finished);
            for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
                self->is_due[slot] = true;
        }
        is_complete = scan_due_slots(self, &arena);
        if (is_complete && finished != begun) {
            finished = begun;
            save_finished(self, &arena, finished);
            metric_add(self->metrics, METRIC_RESCANS, self->check == check_lists);
        }
    }
    arena_free(&arena);
}

rescans_t *rescans_start(screener_t *screener, metrics_t *metrics, const char *directory) {
    rescans_t *self = memory_new(sizeof *self);
    self->lists = (rescan_t){.digest_of = digest_lists,
                             .check = check_lists,
                             .screener = screener,
                             .metrics = metrics,
                             .path = path_join(&self->arena, directory, "rescanned-lists")};
    self->safe_browsing =
        (rescan_t){.digest_of = digest_period,
                   .check = check_safe_browsing,
                   .screener = screener,
                   .metrics = metrics,
                   .path = path_join(&self->arena, directory, "rescanned-safe-browsing")};
    thread_start(&self->lists.thread, "sw-rescan", run, &self->lists);
    if (screener->safe_browsing && screener->settings->safe_browsing_rescan_h)
        thread_start(&self->safe_browsing.thread, "sw-rescan-sb", run, &self->safe_browsing);
    return self;
}

void rescans_stop(rescans_t **self_p) {
    rescans_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->lists.thread);
    thread_stop(&self->safe_browsing.thread);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}
