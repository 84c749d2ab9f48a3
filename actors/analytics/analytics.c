#include "actors/analytics/analytics.h"

#include "storage/analytics/click_log.h"
#include "storage/analytics/rollup.h"
#include "storage/analytics/stats.h"

static status_t add_clicks(call_t *call) {
    const click_delivery_t *delivery = call->request;
    click_receipt_t *receipt = call->reply;
    TRY(click_log_append(&call->view, delivery->batch, &call->change, receipt));
    metric_add(call->metrics, METRIC_CLICKS_DUPLICATE, (int64_t)receipt->duplicates);
    return ST_OK;
}

static status_t get_stats(call_t *call) {
    return stats_read(&call->view, call->request, call->reply);
}

static status_t publish_total(call_t *call) {
    uint64_t clicks;
    TRY(click_log_total(&call->view, &clicks));
    metric_set(call->metrics, METRIC_CLICKS_STORED, (int64_t)clicks);
    return ST_OK;
}

static const handler_t handlers[] = {{MSG_CLICKS_ADD, add_clicks}, {MSG_STATS_GET, get_stats}};

const actor_t analytics_actor = {.role = ROLE_ANALYTICS,
                                 .handlers = handlers,
                                 .handler_count = COUNT_OF(handlers),
                                 .derive = click_log_derive,
                                 .merge = rollup_merge,
                                 .committed = publish_total};
