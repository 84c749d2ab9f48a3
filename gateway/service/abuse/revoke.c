#include "gateway/service/abuse/revoke.h"

#include "gateway/state/takedowns.h"
#include "proto/base/random.h"

#define REASON_ABUSE "abuse"

status_t revocation_settle(const operation_t *operation, revocation_t *revocation) {
    revocation_t holder = {0};
    status_t status = operation_ask_shard(operation, &revocation->name,
                                          &EXCHANGE(LINK_REVOKE, revocation, &holder));
    if (status != ST_NOT_FOUND)
        TRY(status);
    revocation->stored_code = holder.stored_code;
    revocation->tenant_id = holder.tenant_id;
    revocation->is_lifted |= !holder.stored_code.len;
    return operation_ask(operation, &EXCHANGE(REVOCATION_SETTLE, revocation, NULL));
}

status_t revocation_put(const operation_t *operation, revocation_t *revocation,
                        int64_t found_at_us) {
    revocation_write_t write = {*revocation, found_at_us};
    write.revocation.id = random_id();
    write.revocation.change.actor = operation->caller.key_id;
    TRY(revocation_check(&write.revocation, operation->arena, operation->problem));
    TRY(operation_ask(operation, &EXCHANGE(REVOCATION_PUT, &write, revocation)));
    if (!revocation->host.len && !revocation->expires_from_set_at_ms) {
        operation_t in_passing = *operation;
        in_passing.problem = &(problem_t){0};
        revocation_settle(&in_passing, revocation);
    }
    return ST_OK;
}

static revocation_t revocation_for(const decision_t *decision) {
    return (revocation_t){.name = decision->name,
                          .stored_code = decision->name.code,
                          .tenant_id = decision->tenant_id,
                          .reason = SLICE(REASON_ABUSE),
                          .source = decision->feed};
}

status_t finding_file(const operation_t *operation, decision_t finding) {
    operation_t system =
        operation_of_system(operation->service, operation->arena, operation->problem);
    bool is_high = finding.score >= (uint64_t)operation->service->settings->revoke_score;
    finding.verdict = is_high ? VERDICT_REVOKED : VERDICT_PENDING;
    decision_t decision;
    TRY(operation_ask_shard(&system, &finding.name, &EXCHANGE(DECISION_FILE, &finding, &decision)));
    if (decision.verdict != VERDICT_REVOKED || decision.reviewer.len)
        return ST_OK;
    revocation_t revocation = revocation_for(&decision);
    return revocation_put(&system, &revocation, decision.decided_at_us);
}

/* A revocation for another cause stays as it is, whatever the verdict. */
status_t decision_review(const operation_t *operation, decision_t *review) {
    review->reviewer = operation->caller.key_id;
    decision_t asked = *review;
    TRY(operation_ask_shard(operation, &asked.name, &EXCHANGE(DECISION_REVIEW, &asked, review)));
    link_t link;
    TRY(link_find(operation, &review->name, &link));
    revocation_t standing, wanted = revocation_for(review);
    wanted.is_lifted = review->verdict == VERDICT_CLEARED;
    directory_cache_catch_up(operation->service->directory_cache, operation->arena);
    bool is_revoked = takedown_of_link(operation->service->directory_cache, operation->arena, &link,
                                       operation->now_ms, &standing) &&
                      !standing.host.len;
    bool is_needed = wanted.is_lifted ? is_revoked && slice_equal(standing.source, review->feed)
                                      : !is_revoked && link.behaviour.state != LINK_DELETED;
    return is_needed ? revocation_put(operation, &wanted, 0) : ST_OK;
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
