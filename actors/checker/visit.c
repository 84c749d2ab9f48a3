#include "actors/checker/visit.h"

#include "actors/checker/policy.h"
#include "actors/checker/robots.h"
#include "actors/checker/title.h"
#include "proto/base/clock.h"
#include "proto/model/url/url.h"

enum {
    MAX_HOPS = 10,
    MAX_ROBOTS_HOPS = 5,
    LONGEST_WAIT_MS = 60 * 1000,
    USUAL_RETRY_AFTER_S = 600,
    MAX_RETRY_AFTER_S = 86400
};

typedef struct {
    const fetcher_t *fetcher;
    sites_t *sites;
    arena_t *arena;
    bool is_put_off;
} visit_t;

static bool is_turned_away(const fetched_t *fetched) {
    return fetched->status == 429 || (fetched->status == 503 && fetched->retry_after_s > 0);
}

static fetched_t fetch_in_turn(visit_t *self, slice_t url, slice_t host) {
    thread_t *thread = self->fetcher->thread;
    self->is_put_off = self->is_put_off ||
                       sites_wait_ms(self->sites, host, clock_steady_ms()) > LONGEST_WAIT_MS ||
                       !thread_pause(thread, sites_take_turn(self->sites, host, clock_steady_ms()));
    if (self->is_put_off)
        return (fetched_t){.failure = ""};
    fetched_t fetched = fetch(self->fetcher, self->arena, url);
    self->is_put_off = thread_should_stop(thread);
    if (is_turned_away(&fetched)) {
        int64_t wait_s = fetched.retry_after_s > 0 ? fetched.retry_after_s : USUAL_RETRY_AFTER_S;
        sites_keep_away(self->sites, host,
                        clock_steady_ms() +
                            (wait_s < MAX_RETRY_AFTER_S ? wait_s : MAX_RETRY_AFTER_S) * SECOND_MS);
    }
    return fetched;
}

/* False unless it is a web address that a link could have. */
static bool read_url(arena_t *arena, slice_t *url, url_parts_t *parts) {
    return url_normalise(arena, *url, &(url_policy_t){0}, url, &(problem_t){0}) == ST_OK &&
           url_split(arena, *url, parts);
}

/* A site without a readable robots.txt has no rules: the visit is to find out whether it is down.
 */
static bool is_welcome(visit_t *self, const url_parts_t *page) {
    arena_t *arena = self->arena;
    slice_t origin = arena_printf(arena, "%.*s://%.*s:%u", SLICE_ARG(page->scheme),
                                  SLICE_ARG(page->host), page->port);
    slice_t digest = {0};
    if (!sites_recall_robots(self->sites, arena, origin, clock_steady_ms(), &digest)) {
        fetched_t file = {.location = arena_printf(arena, "%s/robots.txt", origin.ptr)};
        url_parts_t parts;
        for (int hop = 0;
             hop <= MAX_ROBOTS_HOPS && file.location.len && read_url(arena, &file.location, &parts);
             hop++)
            file = fetch_in_turn(self, file.location, parts.host);
        if (policy_judge_status(file.status) == CHECK_ALIVE)
            digest = robots_digest(arena, file.body);
        if (file.status && !is_turned_away(&file))
            sites_keep_robots(self->sites, origin, clock_steady_ms(), digest);
    }
    return robots_allow(arena, digest,
                        arena_printf(arena, "%.*s%s%.*s", SLICE_ARG(page->path),
                                     page->query.len ? "?" : "", SLICE_ARG(page->query)));
}

static void conclude(check_result_t *result, check_outcome_t outcome, slice_t finding) {
    result->outcome = outcome;
    result->finding = finding;
}

static void judge(arena_t *arena, const fetched_t *page, check_result_t *result) {
    if (page->is_forbidden)
        conclude(result, CHECK_UNKNOWN, SLICE("Not visited: it is on a private network"));
    else if (!page->status)
        conclude(result, CHECK_FAILED, slice_of(page->failure));
    else
        conclude(result, is_turned_away(page) ? CHECK_UNKNOWN : policy_judge_status(page->status),
                 arena_printf(arena, "HTTP %ld", page->status));
    if (result->outcome == CHECK_ALIVE)
        result->title = title_of_page(arena, page->content_type, page->body);
}

static void follow(visit_t *self, check_result_t *result) {
    const char *obstacle = NULL;
    fetched_t page = {.location = result->url};
    for (int hop = 0; page.location.len && !obstacle; hop++) {
        url_parts_t parts;
        if (hop > MAX_HOPS)
            obstacle = "Too many redirects"; /* as on sites that insist on cookies */
        else if (!read_url(self->arena, &page.location, &parts))
            obstacle = "Redirects to what is not a web address";
        else if (!is_welcome(self, &parts))
            obstacle = "Not visited: robots.txt forbids it";
        else
            page = fetch_in_turn(self, page.location, parts.host);
    }
    if (obstacle)
        conclude(result, CHECK_UNKNOWN, slice_of(obstacle));
    else
        judge(self->arena, &page, result);
}

bool visit_destination(const fetcher_t *fetcher, sites_t *sites, arena_t *arena,
                       check_result_t *result) {
    visit_t self = {fetcher, sites, arena, false};
    follow(&self, result);
    return !self.is_put_off;
}
