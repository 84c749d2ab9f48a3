#include "gateway/service/abuse/revoke.h"

#include "proto/screening/takedowns.h"

status_t revocation_put(const operation_t *operation, revocation_t *revocation) {
    revocation->change.actor = operation->caller.key_id;
    return screener_revoke(operation->service->screener, operation->arena, revocation, 0,
                           operation->problem);
}

/* A revocation for another cause stays as it is, whatever the verdict. */
status_t decision_review(const operation_t *operation, decision_t *review) {
    review->reviewer = operation->caller.key_id;
    decision_t asked = *review;
    TRY(operation_ask_shard(operation, &asked.name, &EXCHANGE(DECISION_REVIEW, &asked, review)));
    link_t link;
    TRY(link_find(operation, &review->name, &link));
    revocation_t standing, wanted = revocation_of_decision(review);
    wanted.is_lifted = review->verdict == VERDICT_CLEARED;
    directory_cache_catch_up(operation->service->directory_cache, operation->arena);
    bool is_revoked = takedown_of_link(operation->service->directory_cache, operation->arena, &link,
                                       operation->now_ms, &standing) &&
                      !standing.host.len;
    bool is_needed = wanted.is_lifted ? is_revoked && slice_equal(standing.source, review->feed)
                                      : !is_revoked && link.behaviour.state != LINK_DELETED;
    return is_needed ? revocation_put(operation, &wanted) : ST_OK;
}

status_t report_file(const operation_t *operation, const link_name_t *name, slice_t reason) {
    const service_t *service = operation->service;
    /* People write several lines into a form. */
    char *line = (char *)arena_string(operation->arena, reason);
    for (size_t i = 0; i < reason.len; i++)
        if (slice_has(SLICE("\r\n\t"), line[i]))
            line[i] = ' ';
    reason = slice_trim(slice_at(line, reason.len));
    TRY(label_check("reason", reason, NOTE_MAX_BYTES, operation->problem));
    charge_t charge = {LIMIT_REPORTS, address_limit_key(&operation->caller.address)};
    TRY(limits_take(service->limits, &charge, 1, 1, operation->problem));
    target_t target;
    status_t status = operation_ask_shard(operation, name, &EXCHANGE(LINK_RESOLVE, name, &target));
    if (status == ST_NOT_FOUND || (status == ST_OK && target.behaviour.state == LINK_DELETED))
        return problem_set(operation->problem, ST_NOT_FOUND, "there is no such link");
    TRY(status);
    decision_t report = {.name = *name,
                         .feed = SLICE(FEED_REPORTS),
                         .url = target.behaviour.destination_url,
                         .note = reason,
                         .reports = 1};
    TRY(operation_ask_shard(operation, name, &EXCHANGE(DECISION_FILE, &report, NULL)));
    metric_add(service->metrics, METRIC_ABUSE_REPORTS, 1);
    return ST_OK;
}
