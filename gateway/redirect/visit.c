#include "gateway/redirect/visit.h"

#include "gateway/http/reply.h"
#include "gateway/redirect/forms.h"
#include "gateway/redirect/lookup.h"
#include "gateway/service/abuse/screening.h"
#include "gateway/service/accounts/hosts.h"
#include "proto/base/random.h"
#include "proto/model/url/query.h"
#include "proto/screening/takedowns.h"

typedef struct {
    const visits_t *visits;
    request_t *request;
    client_address_t from;
    domain_t domain; /* zeroed for the default domain */
    target_t target;
    revocation_t revocation; /* the last one, in force or not */
    bool is_preview;
} visit_t;

static void show(const visit_t *self, visitor_page_t page) {
    reply_page(self->request, self->visits->pages, page, SLICE(""));
}

static void redirect(const visit_t *self, int status, slice_t url, metric_t outcome) {
    metric_add(self->visits->service->metrics, outcome, 1);
    reply_header(self->request, "Location", url);
    reply_send(self->request, status, NULL, (slice_t){0});
}

/* Redirects to the owner's fallback URL if there is one, else shows our page. It counts no click.
 */
static void fall_back(const visit_t *self, slice_t url, visitor_page_t page) {
    if (url.len && !self->is_preview)
        redirect(self, 302, url, METRIC_VISITS_FALLBACK);
    else
        show(self, page);
}

/* A domain's fallback may be on its www. name, which turns out to be served here as well. */
static bool is_requested_url(request_t *request, slice_t url) {
    url_parts_t parts;
    return url_split(&request->arena, url, &parts) && slice_equal(parts.path, request->path) &&
           slice_equal(parts.host, domain_from_host(&request->arena, request->host));
}

/* Rescans cover only links, so a domain's fallback URLs are screened each time they are used. */
static void fall_back_to_domain(const visit_t *self, slice_t url, visitor_page_t page) {
    arena_t *arena = &self->request->arena;
    bool is_barred = url.len && (is_requested_url(self->request, url) ||
                                 takedown_of_tenant(self->visits->service->directory_cache, arena,
                                                    self->domain.tenant_id) ||
                                 screening_would_block(self->visits->service, arena, url));
    fall_back(self, is_barred ? SLICE("") : url, page);
}

static bool is_prefetch(const request_t *request) {
    const slice_t names[] = {SLICE("Sec-Purpose"), SLICE("Purpose"), SLICE("X-Purpose"),
                             SLICE("X-Moz")};
    for (const header_t *header = request->headers;
         header < request->headers + request->header_count; header++)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (header->name.len == names[i].len && slice_equal_nocase(header->name, names[i]) &&
                (slice_contains(header->value, SLICE("prefetch")) ||
                 slice_contains(header->value, SLICE("preview"))))
                return true;
    return false;
}

static slice_t choose_destination(const visit_t *self, const click_visit_t *click) {
    request_t *request = self->request;
    const behaviour_t *behaviour = &self->target.behaviour;
    slice_t url = behaviour->destination_url;
    if (behaviour->rules.count) {
        visitor_t visitor = {.country = click->country,
                             .user_agent = click->user_agent,
                             .accept_language = request_header(request, "Accept-Language"),
                             .referrer = click->referrer,
                             .query = request->query,
                             .now_ms = request->now_ms,
                             .bucket = (unsigned)(random_quick() % SPLIT_BUCKETS)};
        const rule_t *rule = rules_choose(&request->arena, &behaviour->rules, &visitor);
        if (rule)
            url = rule->destination_url;
    }
    return behaviour->forward_query ? query_forward(&request->arena, url, request->query) : url;
}

static void allow_caching(const visit_t *self, int status) {
    const behaviour_t *behaviour = &self->target.behaviour;
    if ((status != 301 && status != 308) || behaviour->rules.count || behaviour->max_clicks)
        return;
    int64_t max_age_s = self->visits->service->settings->redirect_max_age_s;
    const int64_t ends_ms[] = {behaviour->expires_at_ms,
                               self->revocation.is_lifted ? 0 : self->revocation.effective_at_ms};
    for (size_t i = 0; i < COUNT_OF(ends_ms); i++) {
        int64_t left_s = (ends_ms[i] - self->request->now_ms) / SECOND_MS;
        if (ends_ms[i] && left_s < max_age_s)
            max_age_s = left_s;
    }
    if (max_age_s > 0)
        reply_header(self->request, "Cache-Control",
                     arena_printf(&self->request->arena, "public, max-age=%d", (int)max_age_s));
}

/* False if the visit has been answered or deferred instead. */
static bool spend_click(const visit_t *self) {
    click_leases_t *leases = self->visits->click_leases;
    if (click_leases_spend_at_once(leases, self->domain.domain, &self->target))
        return true;
    status_t status = request_admit_to_wait(self->request);
    if (status == ST_OK)
        status = click_leases_spend(leases, self->domain.domain, &self->target);
    if (status == ST_QUOTA)
        fall_back(self, self->target.behaviour.expired_url, PAGE_EXPIRED);
    else if (status != ST_OK && !self->request->is_deferred)
        show(self, status == ST_DELETED ? PAGE_GONE : PAGE_UNAVAILABLE);
    return status == ST_OK;
}

/* Software that only looks at a limited link must neither use it up nor learn where it leads. */
static bool must_press_button(const visit_t *self, const click_visit_t *click) {
    return !slice_is(self->request->method, "POST") &&
           (self->target.behaviour.confirm || self->request->is_head ||
            clicks_is_bot(self->visits->clicks, click));
}

static void follow_link(const visit_t *self, int status, slice_t referrer) {
    request_t *request = self->request;
    const behaviour_t *behaviour = &self->target.behaviour;
    click_visit_t click = {.tenant_id = self->target.tenant_id,
                           .domain = self->domain.domain,
                           .code = self->target.code,
                           .address = address_bytes(&self->from.address),
                           .user_agent = request_header(request, "User-Agent"),
                           .referrer = referrer,
                           .country =
                               client_country(&self->from, self->visits->client_finder, request),
                           .is_prefetch = is_prefetch(request),
                           .now_ms = request->now_ms};
    if (behaviour_has_button(behaviour)) {
        if (must_press_button(self, &click)) {
            confirm_serve(self->visits, request, referrer);
            return;
        }
        if (behaviour->max_clicks && !spend_click(self))
            return;
    }
    if (!request->is_head)
        clicks_record(self->visits->clicks, &click);
    allow_caching(self, status);
    redirect(self, status, choose_destination(self, &click), METRIC_VISITS_REDIRECTED);
}

/* A POST with any other body than the button's is one for a 307 or 308 to pass on. */
static void serve_post(const visit_t *self, int status, slice_t referrer) {
    bool keeps_method = status == 307 || status == 308;
    if (behaviour_has_button(&self->target.behaviour) &&
        (confirm_read(self->request, &referrer) || !keeps_method))
        follow_link(self, 303, referrer);
    else if (keeps_method)
        follow_link(self, status, referrer);
    else
        reply_wrong_method(self->request, SLICE("GET, HEAD"));
}

/* True if it has answered. */
static bool refuse_if_revoked(visit_t *self) {
    directory_cache_t *directory_cache = self->visits->service->directory_cache;
    arena_t *arena = &self->request->arena;
    if (takedown_of_target(directory_cache, arena, self->domain.domain, &self->target,
                           self->request->now_ms, &self->revocation))
        show(self, slice_equal_nocase(self->revocation.reason, SLICE(REASON_LEGAL)) ? PAGE_LEGAL
                                                                                    : PAGE_REVOKED);
    else if (takedown_of_tenant(directory_cache, arena, self->target.tenant_id))
        show(self, PAGE_REVOKED);
    return self->request->status_sent;
}

static void serve_target(const visit_t *self) {
    request_t *request = self->request;
    const behaviour_t *behaviour = &self->target.behaviour;
    int status = behaviour_redirect_status(behaviour);
    slice_t referrer = request_header(request, "Referer");
    bool has_lost_domain =
        self->domain.domain.len && !slice_equal(self->domain.tenant_id, self->target.tenant_id);
    if (behaviour->state != LINK_ACTIVE || has_lost_domain) {
        show(self, PAGE_GONE);
    } else if (behaviour_is_expired(behaviour, request->now_ms)) {
        fall_back(self, behaviour->expired_url, PAGE_EXPIRED);
    } else if (self->is_preview) {
        preview_serve(self->visits, request, &self->from, self->domain.domain, &self->target);
    } else if (redirect_quotas_are_spent(self->visits->redirect_quotas, self->target.tenant_id)) {
        show(self, PAGE_OVER_QUOTA);
    } else if (behaviour->password_hash.len) {
        if (unlock_link(self->visits, request, &self->target, &referrer))
            follow_link(self, 303, referrer);
    } else if (request->is_head || slice_is(request->method, "GET")) {
        follow_link(self, status, referrer);
    } else {
        serve_post(self, status, referrer);
    }
}

static void serve_root(const visit_t *self) {
    if (self->domain.domain.len)
        fall_back_to_domain(self, self->domain.root_url, PAGE_NOT_FOUND);
    else if (pages_have_own(self->visits->pages, PAGE_HOME) || !self->visits->serve_front_page ||
             !self->visits->serve_front_page(self->request))
        show(self, PAGE_HOME);
}

static void serve_outcome(visit_t *self, const link_name_t *name, status_t status) {
    /* Until a link is active, nothing may tell it from an unknown code, not even a takedown. */
    if (status == ST_OK && self->request->now_ms < self->target.behaviour.not_before_ms)
        status = ST_NOT_FOUND;
    /* The directory's recent revocations can answer for a link while its shard is down. */
    if (status != ST_OK)
        self->target = (target_t){.code = name->code};
    if (status != ST_NOT_FOUND && refuse_if_revoked(self))
        return;
    if (status == ST_OK)
        serve_target(self);
    else if (status == ST_NOT_FOUND)
        fall_back_to_domain(self, self->domain.not_found_url, PAGE_NOT_FOUND);
    else
        show(self, status == ST_RATE_LIMITED ? PAGE_TOO_MANY : PAGE_UNAVAILABLE);
}

void visit_serve(const visits_t *visits, request_t *request) {
    visit_t self = {.visits = visits,
                    .request = request,
                    .from = client_address_of(visits->client_finder, request)};
    arena_t *arena = &request->arena;
    /* Until the directory is loaded, a custom domain would look like the default one. */
    if (!directory_cache_is_loaded(visits->service->directory_cache)) {
        show(&self, PAGE_UNAVAILABLE);
        return;
    }
    host_find_domain(visits->service, arena, request->host, &self.domain);
    if (request->path.len <= 1) {
        serve_root(&self);
        return;
    }
    link_name_t name = {.domain = self.domain.domain};
    slice_t path = slice_skip(request->path, 1);
    self.is_preview = slice_ends_with(path, SLICE("+"));
    path.len -= self.is_preview;
    status_t status = code_from_request(arena, path, &name.code)
                          ? lookup_target(visits->service, request, &self.from, &name, &self.target)
                          : ST_NOT_FOUND;
    if (!request->is_deferred)
        serve_outcome(&self, &name, status);
}
