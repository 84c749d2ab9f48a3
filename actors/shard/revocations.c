/* Revocations of links, and the abuse decisions that lead to them. */
#include "actors/shard/handlers.h"
#include "proto/model/links/audit.h"
#include "proto/model/values/text.h"
#include "storage/shard/keys.h"
#include "storage/shard/links.h"

static status_t find_link(call_t *call, const link_name_t *name, link_t *link) {
    return shard_find_for_writing(call, &(link_request_t){.name = *name}, link);
}

static slice_t encode_if_set(arena_t *arena, const revocation_t *revocation) {
    return revocation->id ? ENCODE(arena, revocation, revocation) : SLICE("");
}

static void put_decision(call_t *call, const decision_t *decision) {
    call->change.slot = code_slot(decision->name.domain, decision->name.code);
    CALL_PUT(call, shard_decision_key(call->arena, &decision->name, decision->number), decision,
             decision);
}

/* Lifting a revocation clears every decision that had revoked the link. */
static status_t clear_decisions(call_t *call, const link_t *link, author_t lifter) {
    enum { MAX_CLEARED = 1000 };
    slice_t prefix = shard_key(call->arena, RECORD_DECISION, &link->name);
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS,
                                   key_range_of_prefix(call->arena, prefix), SCAN_FORWARD);
    for (slice_t key, value;
         call->change.edits.count < MAX_CLEARED && cursor_next(cursor, &key, &value);) {
        decision_t decision;
        if (VIEW_LOAD(&call->view, FAMILY_RECORDS, key, decision, &decision) != ST_OK ||
            decision.verdict != VERDICT_REVOKED || decision.decided_at_us > lifter.at_us)
            continue;
        decision.verdict = VERDICT_CLEARED;
        decision.reviewer = lifter.actor;
        decision.decided_at_us = lifter.at_us;
        put_decision(call, &decision);
    }
    return cursor_close(&cursor);
}

/* The deciding region hears of the revocation too, and writes it to the link. Here it stays
 * unsettled, and so in force, until the copy of the link shows that. */
static status_t await_decider(call_t *call, const revocation_t *wanted) {
    link_t link = {0};
    TRY(shard_check_owner(call, &wanted->name));
    status_t status = links_find(&call->view, &wanted->name, &link);
    TRY(allow_missing(status));
    *(revocation_t *)call->reply =
        (revocation_t){.stored_code = link.name.code, .tenant_id = link.tenant_id};
    bool shows_it = link.revocation.id == wanted->id && !link.revocation.is_lifted;
    if (link.behaviour.state != LINK_DELETED && shows_it == wanted->is_lifted)
        return problem_set(call->problem, ST_UNAVAILABLE,
                           "the region that decides about the link has yet to write this to it");
    return status;
}

/* Answers with the link's code and tenant. Revocations may arrive repeatedly and in any order. */
status_t shard_revoke_link(call_t *call) {
    revocation_t wanted = *(const revocation_t *)call->request;
    link_t link = {0};
    region_ownership_t region_ownership;
    TRY(revocation_check(&wanted, call->arena, call->problem));
    TRY(shard_region_ownership(call, &region_ownership));
    if (!region_decides(region_ownership, wanted.name.code))
        return await_decider(call, &wanted);
    status_t status = find_link(call, &wanted.name, &link);
    *(revocation_t *)call->reply =
        (revocation_t){.stored_code = link.name.code, .tenant_id = link.tenant_id};
    if (status != ST_OK || wanted.change.at_us <= link.revocation.change.at_us)
        return status == ST_DELETED ? ST_OK : status;
    slice_t before = encode_if_set(call->arena, &link.revocation);
    link.revocation = (revocation_t){.id = wanted.id,
                                     .reason = wanted.reason,
                                     .source = wanted.source,
                                     .effective_at_ms = wanted.effective_at_ms,
                                     .change = wanted.change,
                                     .is_lifted = wanted.is_lifted};
    author_t author = shard_author_after(call, (author_t){wanted.change.actor, 0}, &link);
    links_put_with_audit(&call->view, &call->change, link, "revocation.apply", author, before,
                         encode_if_set(call->arena, &link.revocation), shard_history_form(call));
    return wanted.is_lifted ? clear_decisions(call, &link, wanted.change) : ST_OK;
}

status_t shard_mark_host(call_t *call) {
    const host_mark_t *mark = call->request;
    link_t link;
    TRY(shard_find_for_writing(call, &(link_request_t){mark->name, .version = mark->version},
                               &link));
    link.has_revoked_host = mark->has_revoked_host;
    link.touches++;
    links_put(&call->view, &call->change, &link);
    return ST_OK;
}

/* The link's owner reads the audit log, and must not learn what a reporter wrote. */
static slice_t audited_form(arena_t *arena, const decision_t *decision) {
    decision_t form = {.feed = decision->feed,
                       .url = decision->url,
                       .score = decision->score,
                       .verdict = decision->verdict};
    return decision->found_at_us ? ENCODE(arena, decision, &form) : SLICE("");
}

static void decide(call_t *call, const link_t *link, const decision_t *before, decision_t *after) {
    slice_t actor = after->reviewer.len ? after->reviewer : SLICE(ACTOR_SYSTEM);
    author_t author = shard_author_after(call, (author_t){actor, 0}, link);
    after->found_at_us = before->found_at_us ? before->found_at_us : author.at_us;
    after->decided_at_us = after->verdict == VERDICT_PENDING ? 0 : author.at_us;
    put_decision(call, after);
    if (link->behaviour.state != LINK_DELETED)
        links_put_with_audit(&call->view, &call->change, *link,
                             after->reviewer.len ? "abuse.review" : "abuse.flag", author,
                             audited_form(call->arena, before), audited_form(call->arena, after),
                             shard_history_form(call));
    metric_t counted[] = {METRIC_DECISIONS_PENDING, METRIC_DECISIONS_REVOKED,
                          METRIC_DECISIONS_CLEARED};
    metric_add(call->metrics, counted[after->verdict], 1);
}

static status_t load_decision(call_t *call, const link_t *link, uint64_t number,
                              decision_t *found) {
    return VIEW_LOAD(&call->view, FAMILY_RECORDS,
                     shard_decision_key(call->arena, &link->name, number), decision, found);
}

static status_t check_finding(call_t *call, const link_t *link, const decision_t *finding) {
    TRY(label_check("feed", finding->feed, FEED_MAX_BYTES, call->problem));
    TRY(label_check("reason", finding->note, NOTE_MAX_BYTES, call->problem));
    if (finding->score > SCORE_MAX || finding->verdict > VERDICT_REVOKED)
        return field_refuse(call->problem, "score", "or the verdict is out of range");
    if (texts_include(behaviour_urls(call->arena, &link->behaviour), finding->url))
        return ST_OK;
    return problem_set(call->problem, ST_CHANGED, "the link no longer leads there");
}

/* Answers with the decision as it now stands. A feed can change its own pending decision to
 * revoked, but cannot change a reviewer's. */
status_t shard_file_decision(call_t *call) {
    const decision_t *finding = call->request;
    decision_t before, *after = call->reply;
    link_t link;
    TRY(find_link(call, &finding->name, &link));
    TRY(check_finding(call, &link, finding));
    uint64_t number = decision_number(call->arena, finding->feed, finding->url);
    TRY(allow_missing(load_decision(call, &link, number, &before)));
    *after = before.found_at_us ? before
                                : (decision_t){link.name, number, link.tenant_id, finding->feed,
                                               .url = finding->url};
    after->reports += finding->reports > 0;
    if (finding->note.len && !before.reviewer.len)
        after->note = finding->note;
    bool raises = before.verdict == VERDICT_PENDING && finding->verdict == VERDICT_REVOKED;
    if (!before.found_at_us || raises) {
        after->score = finding->score;
        after->verdict = finding->verdict;
        decide(call, &link, &before, after);
    } else if (finding->reports) {
        put_decision(call, after);
    }
    return ST_OK;
}

/* This also works for a link that was deleted since, so that the review queue can be emptied. */
status_t shard_review_decision(call_t *call) {
    const decision_t *review = call->request;
    decision_t before, *after = call->reply;
    link_t link = {0};
    TRY(id_check("reviewer", review->reviewer, call->problem));
    if (review->verdict != VERDICT_REVOKED && review->verdict != VERDICT_CLEARED)
        return field_refuse(call->problem, "verdict", "must be revoked or cleared");
    status_t status = find_link(call, &review->name, &link);
    if (status == ST_OK || status == ST_DELETED)
        status = load_decision(call, &link, review->number, &before);
    if (status != ST_OK)
        return status == ST_NOT_FOUND
                   ? problem_set(call->problem, status, "there is no such decision")
                   : status;
    *after = before;
    after->verdict = review->verdict;
    after->reviewer = review->reviewer;
    if (after->verdict != before.verdict || !before.reviewer.len)
        decide(call, &link, &before, after);
    return ST_OK;
}
