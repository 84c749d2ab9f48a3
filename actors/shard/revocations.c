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

/* Call this on the new state of a decision whose verdict changes. */
static void note_change(const call_t *call, const decision_t *before, decision_t *after,
                        int64_t at_us) {
    if (call_has_version(call, DEPLOYMENT_V2))
        after->changed_at_us = MAX(at_us, decision_version(before) + 1);
}

static void give_verdict(const call_t *call, const link_t *link, decision_t *decision,
                         uint64_t verdict, author_t author) {
    if (call_has_version(call, DEPLOYMENT_V2))
        decision->earlier = (earlier_verdict_t){
            true, decision->verdict, decision->decided_at_us, decision->reviewer,
            link->revocation.is_lifted ? (revocation_t){0} : link->revocation};
    decision->verdict = verdict;
    decision->reviewer = verdict == VERDICT_PENDING ? SLICE("") : author.actor;
    decision->decided_at_us = verdict == VERDICT_PENDING ? 0 : author.at_us;
}

static void undo_verdict(decision_t *decision) {
    decision->verdict = MIN(decision->earlier.verdict, (uint64_t)VERDICT_CLEARED);
    decision->reviewer = decision->earlier.reviewer;
    decision->decided_at_us = decision->earlier.decided_at_us;
    decision->earlier = (earlier_verdict_t){0};
}

/* The link's decisions that are revoked, or were before their last verdict. */
static status_t load_revoking(call_t *call, const link_t *link, decision_list_t *found) {
    enum { MAX_DECISIONS = 1000 };
    slice_t prefix = shard_key(call->arena, RECORD_DECISION, &link->name);
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS,
                                   key_range_of_prefix(call->arena, prefix), SCAN_FORWARD);
    *found = (decision_list_t){0};
    for (slice_t key, value; found->count < MAX_DECISIONS && cursor_next(cursor, &key, &value);) {
        decision_t decision;
        if (VIEW_LOAD(&call->view, FAMILY_RECORDS, key, decision, &decision) == ST_OK &&
            (decision.verdict == VERDICT_REVOKED || decision.earlier.verdict == VERDICT_REVOKED))
            LIST_ADD(call->arena, *found) = decision;
    }
    return cursor_close(&cursor);
}

/* Lifting a revocation clears every decision that had revoked the link. */
static status_t clear_decisions(call_t *call, const link_t *link, author_t lifter) {
    decision_list_t all;
    TRY(load_revoking(call, link, &all));
    for (const decision_t *before = all.items; before < all.items + all.count; before++) {
        if (before->verdict != VERDICT_REVOKED || decision_version(before) > lifter.at_us)
            continue;
        decision_t after = *before;
        give_verdict(call, link, &after, VERDICT_CLEARED, lifter);
        note_change(call, before, &after, lifter.at_us);
        put_decision(call, &after);
    }
    return ST_OK;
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

/* Stores and audits a new verdict. */
static void decide(call_t *call, const link_t *link, const decision_t *before, decision_t *after,
                   const char *action, author_t author) {
    after->found_at_us = before->found_at_us ? before->found_at_us : author.at_us;
    if (before->found_at_us)
        note_change(call, before, after, author.at_us);
    put_decision(call, after);
    if (link->behaviour.state != LINK_DELETED)
        links_put_with_audit(&call->view, &call->change, *link, action, author,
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
    TRY(label_check_characters("reason", finding->note, NOTE_MAX_CHARACTERS, call->problem));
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
        author_t author = shard_author_after(call, (author_t){SLICE(ACTOR_SYSTEM), 0}, &link);
        after->decided_at_us = after->verdict == VERDICT_PENDING ? 0 : author.at_us;
        after->earlier = (earlier_verdict_t){0};
        decide(call, &link, &before, after, "abuse.flag", author);
    } else if (finding->reports) {
        put_decision(call, after);
    }
    return ST_OK;
}

/* Whether the link has lost the revocation that it had before this verdict, because of it. A
 * clearance lifts one of its own feed, and a revoking verdict replaces one that is not yet due. */
static bool has_cost_revocation(const link_t *link, const decision_t *decision) {
    const revocation_t *earlier = &decision->earlier.revocation, *now = &link->revocation;
    if (!earlier->id || !slice_equal(now->source, decision->feed))
        return false;
    return decision->verdict == VERDICT_CLEARED ? now->id == earlier->id && now->is_lifted
                                                : now->id != earlier->id && !now->is_lifted;
}

/* Works out what revocation the link is due now that a verdict is taken back. If that verdict had
 * lifted `lost`, this also restores the other decisions that the lifting cleared. */
static status_t weigh_revocation(call_t *call, const link_t *link, revocation_t lost,
                                 decision_t *own) {
    decision_list_t all;
    TRY(load_revoking(call, link, &all));
    bool was_lifted = lost.id && link->revocation.is_lifted;
    slice_t feed = own->verdict == VERDICT_REVOKED ? own->feed : SLICE("");
    for (const decision_t *before = all.items; before < all.items + all.count; before++) {
        decision_t other = *before;
        if (other.number == own->number)
            continue;
        if (was_lifted && other.verdict == VERDICT_CLEARED &&
            other.decided_at_us == link->revocation.change.at_us) {
            undo_verdict(&other);
            note_change(call, before, &other, call->now_ms * 1000);
            put_decision(call, &other);
        }
        if (other.verdict == VERDICT_REVOKED && (!feed.len || slice_equal(other.feed, own->feed)))
            feed = other.feed;
    }
    own->due = feed.len && !was_lifted
                   ? (revocation_t){.reason = SLICE(REASON_ABUSE), .source = feed}
                   : lost;
    return ST_OK;
}

/* This also works for a link that was deleted since, so that the review queue can be emptied. */
status_t shard_review_decision(call_t *call) {
    const review_t *review = call->request;
    decision_t before, *after = call->reply;
    link_t link = {0};
    TRY(id_check("reviewer", review->reviewer, call->problem));
    if (review->verdict > VERDICT_CLEARED)
        return field_refuse(call->problem, "verdict", "must be pending, revoked or cleared");
    bool takes_back = review->undoes || review->verdict == VERDICT_PENDING;
    if (takes_back)
        TRY(call_require_version(call, DEPLOYMENT_V2));
    status_t status = find_link(call, &review->name, &link);
    if (status == ST_OK || status == ST_DELETED)
        status = load_decision(call, &link, review->number, &before);
    if (status != ST_OK)
        return status == ST_NOT_FOUND
                   ? problem_set(call->problem, status, "there is no such decision")
                   : status;
    bool is_stale = review->is_conditional &&
                    !u64_list_has(review->versions, (uint64_t)decision_version(&before));
    bool is_change =
        review->undoes ? before.earlier.is_set
                       : review->verdict != before.verdict || (!takes_back && !before.reviewer.len);
    if (is_stale && is_change)
        return problem_set(call->problem, ST_CHANGED, VERDICT_CHANGED_DETAIL);
    *after = before;
    if (is_change) {
        author_t author = shard_author_after(call, (author_t){review->reviewer, 0}, &link);
        if (review->undoes)
            undo_verdict(after);
        else
            give_verdict(call, &link, after, review->verdict, author);
        decide(call, &link, &before, after, "abuse.review", author);
    }
    after->is_stale = is_stale;
    bool restores = review->undoes && has_cost_revocation(&link, &before);
    return takes_back
               ? weigh_revocation(call, &link,
                                  restores ? before.earlier.revocation : (revocation_t){0}, after)
               : ST_OK;
}
