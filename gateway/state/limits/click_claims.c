#include "gateway/state/limits/click_claims.h"

#include "gateway/clicks/totals.h"
#include "proto/model/cluster/version.h"
#include "proto/model/links/code.h"

exchange_t click_claim_exchange(const click_claim_t *claim, click_grant_t *grant) {
    exchange_t exchange = EXCHANGE(CLICKS_CLAIM, claim, grant);
    exchange.slot = code_slot(claim->name.domain, claim->name.code);
    return exchange;
}

static status_t add_total(client_t *client, arena_t *arena, const target_t *target,
                          int64_t timeout_ms, click_claim_t *claim) {
    click_link_t link = {target->tenant_id, claim->name.domain, claim->name.code};
    click_total_t *total;
    TRY(click_totals_ask(client, arena, (click_link_list_t){&link, 1}, timeout_ms, &total));
    claim->has_total = true;
    claim->total = total->human_clicks;
    return ST_OK;
}

/* While a deployment is being upgraded from version 1, no shard may store an allowance, and older
 * gateways go by analytics' total. This does the same, also in letting visitors through while
 * analytics is down. */
static click_grant_t grant_by_total(client_t *client, arena_t *arena, const target_t *target,
                                    click_claim_t claim, int64_t timeout_ms) {
    enum { TOTAL_TIMEOUT_MS = 100 };
    if (add_total(client, arena, target, MIN(timeout_ms, TOTAL_TIMEOUT_MS), &claim) != ST_OK)
        return (click_grant_t){.visitors = claim.visitors};
    uint64_t left = target->behaviour.max_clicks - MIN(claim.total, target->behaviour.max_clicks);
    return (click_grant_t){MIN(claim.visitors, left), .is_used_up = left <= claim.visitors};
}

status_t click_claim_send(client_t *client, arena_t *arena, const target_t *target,
                          click_claim_t claim, int64_t timeout_ms, click_grant_t *grant) {
    *grant = (click_grant_t){0};
    if (client_minimum_program(client) < DEPLOYMENT_V2) {
        *grant = grant_by_total(client, arena, target, claim, timeout_ms);
        return ST_OK;
    }
    exchange_t exchange = click_claim_exchange(&claim, grant);
    TRY(client_ask(client, arena, &exchange, timeout_ms, NULL));
    if (!grant->needs_total)
        return ST_OK;
    TRY(add_total(client, arena, target, timeout_ms, &claim));
    return client_ask(client, arena, &exchange, timeout_ms, NULL);
}
