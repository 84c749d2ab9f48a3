#include "actors/checker/link_check.h"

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
    hosts_t *hosts;
    arena_t *arena;
    bool is_postponed;
} check_t;

static bool is_rate_limited(const fetched_t *fetched) {
    return fetched->status == 429 || (fetched->status == 503 && fetched->retry_after_s > 0);
}

static fetched_t fetch_paced(check_t *self, slice_t url, slice_t host) {
    thread_t *thread = self->fetcher->thread;
    self->is_postponed =
        self->is_postponed ||
        hosts_wait_ms(self->hosts, host, clock_steady_ms()) > LONGEST_WAIT_MS ||
        !thread_pause(thread, hosts_reserve_request(self->hosts, host, clock_steady_ms()));
    if (self->is_postponed)
        return (fetched_t){.failure = ""};
    fetched_t fetched = fetch(self->fetcher, self->arena, url);
    self->is_postponed = thread_should_stop(thread);
    if (is_rate_limited(&fetched)) {
        int64_t wait_s = fetched.retry_after_s > 0 ? fetched.retry_after_s : USUAL_RETRY_AFTER_S;
        hosts_back_off(self->hosts, host,
                       clock_steady_ms() + MIN(wait_s, MAX_RETRY_AFTER_S) * SECOND_MS);
    }
    return fetched;
}

/* False unless it is a web address that a link could have. */
static bool read_url(arena_t *arena, slice_t *url, url_parts_t *parts) {
    return url_normalise(arena, *url, &(url_policy_t){0}, url, &(problem_t){0}) == ST_OK &&
           url_split(arena, *url, parts);
}

slice_t origin_of_page(arena_t *arena, const url_parts_t *page) {
    return arena_printf(arena, "%.*s://%.*s:%u", SLICE_ARG(page->scheme), SLICE_ARG(page->host),
                        page->port);
}

/* A site without a readable robots.txt has no rules, as the check must find out if it is down. */
static bool is_allowed_by_robots(check_t *self, const url_parts_t *page) {
    arena_t *arena = self->arena;
    slice_t origin = origin_of_page(arena, page);
    slice_t rules = {0};
    if (!hosts_get_robots(self->hosts, arena, origin, clock_steady_ms(), &rules)) {
        fetched_t file = {.location = arena_printf(arena, "%s/robots.txt", origin.ptr)};
        url_parts_t parts;
        for (int hop = 0;
             hop <= MAX_ROBOTS_HOPS && file.location.len && read_url(arena, &file.location, &parts);
             hop++)
            file = fetch_paced(self, file.location, parts.host);
        if (policy_outcome_of_status(file.status) == CHECK_ALIVE)
            rules = robots_parse(arena, file.body);
        if (file.status && !is_rate_limited(&file))
            hosts_put_robots(self->hosts, origin, clock_steady_ms(), rules);
    }
    return robots_allow(arena, rules,
                        arena_printf(arena, "%.*s%s%.*s", SLICE_ARG(page->path),
                                     page->query.len ? "?" : "", SLICE_ARG(page->query)));
}

static void set_outcome(check_result_t *result, check_outcome_t outcome, slice_t finding) {
    result->outcome = outcome;
    result->finding = finding;
}

static void record_response(arena_t *arena, const fetched_t *page, check_result_t *result) {
    if (page->is_forbidden)
        set_outcome(result, CHECK_UNKNOWN, SLICE("Not visited: it is on a private network"));
    else if (!page->status)
        set_outcome(result, CHECK_FAILED, slice_of(page->failure));
    else
        set_outcome(result,
                    is_rate_limited(page) ? CHECK_UNKNOWN : policy_outcome_of_status(page->status),
                    arena_printf(arena, "HTTP %ld", page->status));
    if (result->outcome == CHECK_ALIVE)
        result->title = title_of_page(arena, page->content_type, page->body);
}

/* When other sites that used to answer are all silent too, the fault is likelier ours. */
static bool has_lost_network(check_t *self, slice_t silent_origin) {
    text_list_t origins = hosts_reachable(self->hosts, self->arena);
    bool has_asked = false;
    for (size_t i = 0; i < origins.count; i++) {
        slice_t url = arena_printf(self->arena, "%s/robots.txt", origins.items[i].ptr);
        url_parts_t parts;
        if (slice_equal(origins.items[i], silent_origin) || !read_url(self->arena, &url, &parts) ||
            hosts_wait_ms(self->hosts, parts.host, clock_steady_ms()) > LONGEST_WAIT_MS)
            continue;
        if (fetch_paced(self, url, parts.host).status)
            return false;
        has_asked = true;
    }
    return has_asked;
}

static void follow_redirects(check_t *self, check_result_t *result) {
    const char *stop_reason = NULL;
    fetched_t page = {.location = result->url};
    url_parts_t parts = {0};
    for (int hop = 0; page.location.len && !stop_reason; hop++) {
        if (hop > MAX_HOPS)
            stop_reason = "Too many redirects"; /* as on sites that insist on cookies */
        else if (!read_url(self->arena, &page.location, &parts))
            stop_reason = "Redirects to what is not a web address";
        else if (!is_allowed_by_robots(self, &parts))
            stop_reason = "Not visited: robots.txt forbids it";
        else
            page = fetch_paced(self, page.location, parts.host);
    }
    slice_t origin = origin_of_page(self->arena, &parts);
    if (!stop_reason && !page.status && !page.is_forbidden && has_lost_network(self, origin))
        stop_reason = "Not reached: no other site answers the checker either";
    if (stop_reason)
        set_outcome(result, CHECK_UNKNOWN, slice_of(stop_reason));
    else
        record_response(self->arena, &page, result);
}

bool link_check_destination(const fetcher_t *fetcher, hosts_t *hosts, arena_t *arena,
                            check_result_t *result) {
    check_t self = {fetcher, hosts, arena, false};
    follow_redirects(&self, result);
    return !self.is_postponed;
}
