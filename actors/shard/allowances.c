/* Granting the clicks of limited links. */
#include "storage/shard/allowances.h"

#include "actors/shard/handlers.h"
#include "proto/model/cluster/version.h"
#include "proto/model/links/audit.h"
#include "storage/shard/links.h"

void shard_add_allowance(call_t *call, const link_t *link) {
    /* Version 1 cannot store one. Such a link's count starts later, from analytics' total. */
    if (link->behaviour.max_clicks && call_has_version(call, DEPLOYMENT_V2))
        allowances_put(
            &call->view, &call->change,
            (allowance_t){link->name, .is_counting = true, .charged = link->spent_before_import});
}

status_t shard_apply_click_limit(call_t *call, const link_t *before, link_t *after) {
    const behaviour_t *had = &before->behaviour;
    behaviour_t *has = &after->behaviour;
    if (!had->max_clicks && !has->max_clicks)
        return ST_OK;
    allowance_t allowance;
    TRY(allowances_load(&call->view, &before->name, &allowance));
    if (!allowance.is_counting)
        return ST_OK;
    if (!had->max_clicks || !has->max_clicks) {
        /* Visits to a link without a limit write nothing, so the count falls behind. */
        allowance.is_counting = false;
        allowances_put(&call->view, &call->change, allowance);
    } else if (allowance_spent(&allowance) >= has->max_clicks) {
        has->spent_at_ms = had->spent_at_ms ? had->spent_at_ms : call->now_ms;
    } else {
        has->spent_at_ms = has->max_clicks > had->max_clicks ? 0 : had->spent_at_ms;
    }
    return ST_OK;
}

/* An overdue lease may yet come back, so it is written off only when it is in the way. */
static void grant_clicks(call_t *call, allowance_t *allowance, uint64_t max_clicks) {
    const click_claim_t *claim = call->request;
    click_grant_t *grant = call->reply;
    if (allowance_free(allowance, max_clicks) < claim->visitors ||
        allowance->leases.count >= CLICK_LEASES_MAX)
        metric_add(call->metrics, METRIC_CLICKS_WRITTEN_OFF,
                   (int64_t)allowance_write_off_overdue(allowance, call->now_ms));
    grant->visitors = allowance_spend(allowance, call->arena, max_clicks,
                                      (click_lease_t){claim->lease_id, .clicks = claim->visitors});
    grant->lease_clicks =
        allowance_lease(allowance, call->arena, max_clicks,
                        (click_lease_t){claim->lease_id, claim->lease_clicks, call->now_ms});
}

/* True if that has refunded spent clicks. */
static bool end_leases(allowance_t *allowance, ended_lease_list_t ended) {
    bool has_refunded = false;
    for (const ended_lease_t *each = ended.items; each < ended.items + ended.count; each++) {
        allowance_end_lease(allowance, each->id, each->used);
        has_refunded |= each->was_unheard && allowance_refund(allowance, each->id);
    }
    return has_refunded;
}

static author_t system_author(const call_t *call, const link_t *link) {
    return shard_author_after(call, (author_t){SLICE(ACTOR_SYSTEM), 0}, link);
}

static void revive(call_t *call, const link_t *link) {
    link_t revived = *link;
    revived.behaviour.spent_at_ms = 0;
    revived.last_edit = system_author(call, link);
    revived.version++;
    links_update(&call->view, &call->change, link, &revived, shard_history_form(call));
}

status_t shard_claim_clicks(call_t *call) {
    const click_claim_t *claim = call->request;
    click_grant_t *grant = call->reply;
    link_t link;
    allowance_t allowance;
    TRY(call_require_version(call, DEPLOYMENT_V2));
    TRY(shard_find_for_writing(call, &(link_request_t){.name = claim->name}, &link));
    TRY(allowances_load(&call->view, &link.name, &allowance));
    slice_t before = ENCODE(call->arena, allowance, &allowance);
    bool has_refunded = end_leases(&allowance, claim->ended);

    uint64_t max_clicks = link.behaviour.max_clicks;
    if (max_clicks && claim->has_total)
        allowance_start_counting(&allowance,
                                 link.spent_before_import + MIN(claim->total, (uint64_t)INT64_MAX));
    if (!max_clicks) /* The gateway has yet to hear that the limit was removed. */
        grant->visitors = claim->visitors;
    else if (allowance.is_counting && (!link.behaviour.spent_at_ms || has_refunded))
        grant_clicks(call, &allowance, max_clicks);

    bool revives =
        has_refunded && link.behaviour.spent_at_ms && allowance_spent(&allowance) < max_clicks;
    if (revives)
        revive(call, &link);
    grant->has_expired_link =
        allowances_expire_link(&call->view, &call->change, &link, &allowance,
                               system_author(call, &link), shard_history_form(call));
    grant->is_used_up =
        max_clicks && !revives && (link.behaviour.spent_at_ms || grant->has_expired_link);
    grant->needs_total = max_clicks && !grant->is_used_up && !allowance.is_counting;
    if (!slice_equal(before, ENCODE(call->arena, allowance, &allowance)))
        allowances_put(&call->view, &call->change, allowance);
    return ST_OK;
}

/* Ownership is checked after the read, because a slot that left meanwhile may be partly deleted. */
status_t shard_get_allowance(call_t *call) {
    TRY(shard_check_owner(call, call->request));
    TRY(allowances_load(&call->view, call->request, call->reply));
    return shard_check_owner(call, call->request);
}
