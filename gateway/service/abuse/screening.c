#include "gateway/service/abuse/screening.h"

#include "gateway/jobs/rescans.h"
#include "gateway/service/abuse/revoke.h"
#include "gateway/state/takedowns.h"
#include "proto/base/log.h"
#include "proto/model/url/host.h"
#include "proto/model/url/url.h"

static status_t check_url(const operation_t *operation, const char *field, slice_t url,
                          screening_t *screening) {
    const service_t *service = operation->service;
    listed_list_t found = lists_match(service->lists, operation->arena, url);
    listed_t worst = found.count ? found.items[0] : (listed_t){0};
    revocation_t revocation;
    if (takedown_of_url(service->directory_cache, operation->arena, url, operation->now_ms,
                        &revocation))
        worst = (listed_t){SLICE(FEED_REVOKED_HOSTS), SCORE_MAX};
    screening->has_findings |= found.count > 0;
    if (worst.score < (uint64_t)service->settings->revoke_score)
        return ST_OK;
    screening->block.feed = worst.feed;
    screening->block.score = worst.score;
    screening->block.url = url;
    problem_set(
        operation->problem, ST_BLOCKED,
        "this service does not link there (list: %.*s); if that is a mistake, ask its operator",
        SLICE_ARG(worst.feed));
    return problem_blame(operation->problem, field, ST_BLOCKED);
}

bool screening_would_block(const service_t *service, arena_t *arena, slice_t url) {
    operation_t operation = operation_of_system(service, arena, &(problem_t){0});
    return check_url(&operation, "", url, &(screening_t){0}) == ST_BLOCKED;
}

static bool is_among(text_list_t urls, slice_t url) {
    for (size_t i = 0; i < urls.count; i++)
        if (slice_equal(urls.items[i], url))
            return true;
    return false;
}

status_t screening_check(const operation_t *operation, const behaviour_t *before,
                         const link_t *link, screening_t *screening) {
    const behaviour_t *behaviour = &link->behaviour;
    text_list_t urls = behaviour_urls(operation->arena, behaviour);
    text_list_t known = before ? behaviour_urls(operation->arena, before) : (text_list_t){0};
    *screening = (screening_t){.block = {.name = link->name, .tenant_id = link->tenant_id},
                               .digest = lists_digest(operation->service->lists)};
    for (size_t i = 0; i < urls.count; i++) {
        slice_t url = urls.items[i];
        if (is_among(known, url))
            continue;
        const char *field = slice_equal(url, behaviour->expired_url) ? "expired_url" : "rules";
        TRY(check_url(operation, i == 0 ? "long_url" : field, url, screening));
        LIST_ADD(operation->arena, screening->urls) = url;
    }
    return ST_OK;
}

status_t screening_check_fallback(const operation_t *operation, const domain_t *domain,
                                  const char *field, slice_t url) {
    screening_t screening = {
        .block = {.name.domain = domain->domain, .tenant_id = domain->tenant_id}};
    status_t status = url.len ? check_url(operation, field, url, &screening) : ST_OK;
    if (status == ST_BLOCKED)
        screening_audit(operation, (decision_list_t){&screening.block, 1});
    return status;
}

void screening_audit(const operation_t *operation, decision_list_t blocks) {
    enum { TIMEOUT_MS = 500 };
    if (!blocks.count)
        return;
    metric_add(operation->service->metrics, METRIC_ABUSE_BLOCKS, (int64_t)blocks.count);
    blocks_t request = {{blocks.items, blocks.count < BLOCKS_MAX ? blocks.count : BLOCKS_MAX},
                        operation_author(operation)};
    problem_t problem;
    if (client_ask(operation->service->client, operation->arena,
                   &EXCHANGE(BLOCKS_AUDIT, &request, NULL), TIMEOUT_MS, &problem) != ST_OK)
        log_rarely(LEVEL_WARNING, "abuse", "a block is missing from the audit log: %s",
                   problem.detail);
}

/* A link that was edited or deleted meanwhile needs no decision. */
static status_t unless_overtaken(status_t status) {
    return status == ST_CHANGED || status == ST_DELETED || status == ST_NOT_FOUND ? ST_OK : status;
}

status_t screening_file_findings(const operation_t *operation, const link_t *link,
                                 text_list_t urls) {
    for (size_t i = 0; i < urls.count; i++) {
        listed_list_t found =
            lists_match(operation->service->lists, operation->arena, urls.items[i]);
        for (size_t j = 0; j < found.count; j++)
            TRY(unless_overtaken(
                finding_file(operation, (decision_t){.name = link->name,
                                                     .feed = found.items[j].feed,
                                                     .url = urls.items[i],
                                                     .score = found.items[j].score})));
    }
    return ST_OK;
}

/* The service knows nothing of other hosts, and has no business learning their names. */
static bool is_on_public_web(arena_t *arena, slice_t url) {
    url_parts_t parts;
    return url_split(arena, url, &parts) && host_is_public(parts.host);
}

void screening_submit(const operation_t *operation, const link_t *link, text_list_t urls) {
    const service_t *service = operation->service;
    for (size_t i = 0; service->safe_browsing && i < urls.count; i++)
        if (is_on_public_web(operation->arena, urls.items[i]) &&
            !lists_allow(service->lists, operation->arena, urls.items[i]))
            safe_browsing_submit(service->safe_browsing, &(suspect_t){link->name, urls.items[i]});
}

void screening_follow_up(const operation_t *operation, const link_t *link,
                         const screening_t *screening) {
    const service_t *service = operation->service;
    operation_t in_passing = *operation;
    in_passing.problem = &(problem_t){0};
    /* Lists that changed during the write may have had their rescan before the link was there. */
    if ((screening->has_findings || screening->digest != lists_digest(service->lists)) &&
        screening_file_findings(&in_passing, link, screening->urls) != ST_OK)
        rescans_repeat(service->rescans, code_slot(link->name.domain, link->name.code));
    screening_submit(operation, link, screening->urls);
}

status_t screening_take_threat(void *context, const suspect_t *suspect, slice_t threat_type,
                               uint64_t score) {
    arena_t arena = {0};
    operation_t operation = operation_of_system(context, &arena, &(problem_t){0});
    status_t status = finding_file(&operation, (decision_t){.name = suspect->name,
                                                            .feed = SLICE(FEED_SAFE_BROWSING),
                                                            .url = suspect->url,
                                                            .score = score,
                                                            .note = threat_type});
    arena_free(&arena);
    return unless_overtaken(status);
}
