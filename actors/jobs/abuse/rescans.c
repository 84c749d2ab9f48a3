/* Two jobs that check the links that exist already: against the lists and the revoked hosts
 * whenever those change, and with Safe Browsing once a period. Any gateway may request a pass, and
 * the lease's holder makes it. Each gateway notes in a file what the last finished pass was for, so
 * that a restart neither repeats nor forgets one. */
#include <inttypes.h>
#include <xxhash.h>

#include "actors/jobs/job.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/client/link_walk.h"
#include "proto/model/links/code.h"
#include "proto/screening/takedowns.h"

/* A pass rests REST_RATIO times as long as it keeps the shards busy. */
enum { POLL_MS = 250, RETRY_MS = 2000, REST_RATIO = 2 };

/* Noted in place of a digest during a pass, when the links match neither the old nor the new. */
enum { UNFINISHED = 1 };

typedef struct {
    /* For `watch`. */
    const char *note_name;
    uint64_t noted;

    /* For `step`. */
    int64_t pass_ms; /* the request that `is_due` belongs to */
    bool is_due[SLOT_COUNT];
    unsigned next_slot;
    int64_t rest_us;
} rescan_t;

typedef status_t check_fn(job_t *job, arena_t *arena, const link_t *link);

static void load_note(job_t *job, const char *name) {
    rescan_t *self = job->state;
    arena_t arena = {0};
    const char *path = path_join(&arena, job->host->data_directory, name);
    slice_t text;
    self->note_name = name;
    if (path_exists(path) && !(file_read(&arena, path, 64, &text, &(problem_t){0}) == ST_OK &&
                               slice_to_u64(slice_trim(text), &self->noted)))
        self->noted = UNFINISHED;
    arena_free(&arena);
}

static void save_note(job_t *job, arena_t *arena, uint64_t value) {
    rescan_t *self = job->state;
    problem_t problem;
    if (value != self->noted &&
        file_replace(path_join(arena, job->host->data_directory, self->note_name),
                     arena_printf(arena, "%" PRIu64 "\n", value), &problem) != ST_OK)
        log_rarely(LEVEL_WARNING, "abuse", "%s", problem.detail);
    self->noted = value;
}

static status_t scan_slot(job_t *job, arena_t *arena, unsigned slot, check_fn *check) {
    rescan_t *self = job->state;
    for (link_walk_t walk = {.only_own = true, .slot = slot}; walk.slot == slot;) {
        arena_reset(arena);
        int64_t started_us = clock_steady_us();
        link_list_t links;
        TRY(link_walk_next(&walk, job->host->client, arena, job->host->settings->actor_timeout_ms,
                           &links, NULL));
        self->rest_us += REST_RATIO * (clock_steady_us() - started_us);
        for (size_t i = 0; i < links.count; i++)
            TRY(job_should_stop(job) ? ST_BUSY : check(job, arena, &links.items[i]));
        int64_t rest_ms = self->rest_us / 1000;
        self->rest_us %= 1000;
        TRY(job_pause(job, rest_ms) ? ST_OK : ST_BUSY);
    }
    return ST_OK;
}

/* Returns how long to pause, or 0 once the pass `pass_ms` is complete. A slot whose shard is down
 * stays due, and holds up no other. */
static int64_t continue_pass(job_t *job, arena_t *arena, check_fn *check) {
    rescan_t *self = job->state;
    int64_t wanted_ms = job->pass_wanted_ms;
    if (wanted_ms <= job->pass_finished_ms)
        return HOUR_MS;
    /* A region that decides no codes yet would find nothing to check. */
    if (!region_has_own_share(client_region_ownership(job->host->client)))
        return RETRY_MS;
    /* A new request goes on from the present slot, and each gateway starts at another, so that
     * every slot has its turn even if the lists change faster than a pass can finish. */
    if (!self->pass_ms)
        self->next_slot = (unsigned)random_quick();
    if (wanted_ms != self->pass_ms)
        memset(self->is_due, true, sizeof self->is_due);
    self->pass_ms = wanted_ms;
    bool is_complete = true;
    for (unsigned i = 0; i < SLOT_COUNT; i++) {
        if (job_should_stop(job) || job->pass_wanted_ms != wanted_ms)
            return 1;
        unsigned slot = self->next_slot++ % SLOT_COUNT;
        self->is_due[slot] = self->is_due[slot] && scan_slot(job, arena, slot, check) != ST_OK;
        is_complete &= !self->is_due[slot];
    }
    return is_complete ? 0 : RETRY_MS;
}

/* Lists and revoked hosts */

static void begin_lists(job_t *job) {
    load_note(job, "rescanned-lists");
    job->claim.variant = ((rescan_t *)job->state)->noted;
}

/* 0 when there is nothing to check links against. */
static uint64_t digest_lists(const job_t *job, arena_t *arena) {
    const lists_t *lists = job->host->screener->lists;
    uint64_t digest = lists_are_empty(lists)
                          ? 0
                          : lists_digest(lists) + (uint64_t)job->host->settings->revoke_score;
    bytes_list_t hosts = job_records(job, arena, ACCOUNT_REVOKED_HOST);
    for (size_t i = 0; i < hosts.count; i++) {
        revocation_t revocation;
        if (DECODE(arena, revocation, hosts.items[i], &revocation) &&
            revocation_is_in_force(&revocation, clock_wall_ms()))
            digest = XXH3_64bits_withSeed(hosts.items[i].ptr, hosts.items[i].len, digest);
    }
    return digest;
}

/* The digest is the lease's variant, so a pass is always made by a gateway that has the same lists.
 * A gateway that gets a list later than the others requests another pass, as it may have accepted
 * a listed destination since theirs. */
static void watch_lists(job_t *job, arena_t *arena) {
    job_claim_t *claim = &job->claim;
    uint64_t digest = digest_lists(job, arena);
    claim->requests_pass |= atomic_exchange(&job->host->screener->needs_rescan, false);
    if (digest != claim->variant) {
        claim->variant = digest;
        claim->known.holder = 0;
        claim->requests_pass = true;
    }
    if (claim->requests_pass)
        save_note(job, arena, UNFINISHED);
    else if (claim->known.pass_finished_ms >= claim->known.pass_requested_ms)
        save_note(job, arena, digest);
}

static status_t check_against_lists(job_t *job, arena_t *arena, const link_t *link) {
    const screener_t *screener = job->host->screener;
    int64_t now_ms = clock_wall_ms();
    host_mark_t mark = {link->name, link->version,
                        takedown_of_hosts(screener->directory_cache, arena, &link->behaviour,
                                          now_ms, &(revocation_t){0})};
    if (mark.has_revoked_host != link->has_revoked_host) {
        exchange_t exchange = EXCHANGE(LINK_MARK_HOST, &mark, NULL);
        exchange.slot = code_slot(link->name.domain, link->name.code);
        TRY(job_ask(job, arena, &exchange));
    }
    metric_add(job->host->metrics, METRIC_RESCANNED_LINKS, 1);
    if (revocation_is_in_force(&link->revocation, now_ms))
        return ST_OK;
    return screener_check_lists(screener, arena, &link->name,
                                behaviour_urls(arena, &link->behaviour));
}

static int64_t rescan_with_lists(job_t *job, arena_t *arena) {
    int64_t pause_ms = continue_pass(job, arena, check_against_lists);
    if (!pause_ms) {
        job->pass_finished_ms = ((rescan_t *)job->state)->pass_ms;
        metric_add(job->host->metrics, METRIC_RESCANS, 1);
    }
    return pause_ms;
}

const job_code_t list_rescan_job = {sizeof(rescan_t), rescan_with_lists, .begin = begin_lists,
                                    .watch = watch_lists};

/* Safe Browsing */

static bool has_safe_browsing(const settings_t *settings) {
    return settings->safe_browsing_key_file[0] && settings->safe_browsing_rescan_h;
}

static void begin_safe_browsing(job_t *job) {
    load_note(job, "rescanned-safe-browsing");
}

/* Every gateway dates its request at the period's start, so together they ask for one pass. */
static void watch_period(job_t *job, arena_t *arena) {
    job_lease_t *known = &job->claim.known;
    int64_t period_ms = job->host->settings->safe_browsing_rescan_h * HOUR_MS;
    int64_t period = clock_wall_ms() / period_ms, start_ms = period * period_ms;
    known->pass_requested_ms = MAX(known->pass_requested_ms, start_ms);
    if (((rescan_t *)job->state)->noted == (uint64_t)period)
        known->pass_finished_ms = MAX(known->pass_finished_ms, start_ms);
    if (known->pass_finished_ms >= start_ms)
        save_note(job, arena, (uint64_t)period);
}

static status_t submit_to_safe_browsing(job_t *job, arena_t *arena, const link_t *link) {
    enum { ROOM_FOR_NEW_LINKS = 2000 };
    const screener_t *screener = job->host->screener;
    while (safe_browsing_counts(screener->safe_browsing).queued >
           SAFE_BROWSING_QUEUE_MAX - ROOM_FOR_NEW_LINKS)
        TRY(job_pause(job, POLL_MS) ? ST_OK : ST_BUSY);
    if (!revocation_is_in_force(&link->revocation, clock_wall_ms()))
        screener_submit(screener, arena, &link->name, behaviour_urls(arena, &link->behaviour));
    return ST_OK;
}

static int64_t rescan_with_safe_browsing(job_t *job, arena_t *arena) {
    safe_browsing_t *safe_browsing = job->host->screener->safe_browsing;
    int64_t pause_ms = continue_pass(job, arena, submit_to_safe_browsing);
    if (pause_ms)
        return pause_ms;
    /* The queue dies with the process, so the pass is over only once its URLs have left it. */
    safe_browsing_counts_t at_end = safe_browsing_counts(safe_browsing);
    while (safe_browsing_counts(safe_browsing).done < at_end.done + at_end.queued)
        if (!job_pause(job, POLL_MS))
            return 0;
    job->pass_finished_ms = ((rescan_t *)job->state)->pass_ms;
    return 0;
}

const job_code_t safe_browsing_job = {sizeof(rescan_t), rescan_with_safe_browsing,
                                      has_safe_browsing, begin_safe_browsing,
                                      .watch = watch_period};
