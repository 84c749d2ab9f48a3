#include "gateway/service/abuse/screening.h"

#include "gateway/service/storage.h"
#include "proto/base/log.h"
#include "proto/model/links/link_fields.h"
#include "proto/model/values/text.h"
#include "proto/screening/takedowns.h"

static status_t check_url(const operation_t *operation, const char *field, slice_t url,
                          screening_t *screening) {
    const service_t *service = operation->service;
    listed_list_t found = lists_match(service->screener->lists, operation->arena, url);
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
    operation_t operation = {service, arena, &(problem_t){0}, .now_ms = clock_wall_ms()};
    return check_url(&operation, "", url, &(screening_t){0}) == ST_BLOCKED;
}

status_t screening_check(const operation_t *operation, const behaviour_t *before,
                         const link_t *link, screening_t *screening) {
    destination_list_t all = behaviour_destinations(operation->arena, &link->behaviour);
    text_list_t known = before ? behaviour_urls(operation->arena, before) : (text_list_t){0};
    *screening = (screening_t){.block = {.name = link->name, .tenant_id = link->tenant_id},
                               .digest = lists_digest(operation->service->screener->lists)};
    for (size_t i = 0; i < all.count; i++) {
        slice_t url = all.items[i].url;
        if (texts_include(known, url))
            continue;
        TRY(check_url(operation, all.items[i].field, url, screening));
        LIST_ADD(operation->arena, screening->urls) = url;
    }
    return ST_OK;
}

status_t screening_check_fallback(const operation_t *operation, const domain_t *domain,
                                  const char *field, slice_t url) {
    screening_t screening = {
        .block = {.name.domain = domain->domain, .tenant_id = domain->tenant_id}};
    status_t status = check_url(operation, field, url, &screening);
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
    operation_t own = *operation;
    own.problem = &problem;
    if (storage_admit_changes(&own, request.findings.count,
                              ENCODE(operation->arena, blocks, &request).len) != ST_OK ||
        client_ask(operation->service->client, operation->arena,
                   &EXCHANGE(BLOCKS_AUDIT, &request, NULL), TIMEOUT_MS, &problem) != ST_OK)
        log_rarely(LEVEL_WARNING, "abuse", "a block is missing from the audit log: %s",
                   problem.detail);
}

void screening_follow_up(const operation_t *operation, const link_t *link,
                         const screening_t *screening) {
    screener_t *screener = operation->service->screener;
    /* Lists that changed during the write may have had their rescan before the link was there. */
    if ((screening->has_findings || screening->digest != lists_digest(screener->lists)) &&
        screener_check_lists(screener, operation->arena, &link->name, screening->urls) != ST_OK)
        screener->needs_rescan = true;
    screener_submit(screener, operation->arena, &link->name, screening->urls);
}
