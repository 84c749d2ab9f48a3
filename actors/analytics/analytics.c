#include "actors/analytics/analytics.h"

#include "storage/analytics/click_log.h"
#include "storage/analytics/maintenance.h"
#include "storage/analytics/stats.h"
#include "storage/analytics/totals.h"

static status_t add_clicks(call_t *call) {
    const click_delivery_t *delivery = call->request;
    click_receipt_t *receipt = call->reply;
    TRY(click_log_append(&call->view, delivery->batch, &call->change, receipt));
    if (!delivery->is_foreign)
        metric_add(call->metrics, METRIC_CLICKS_DUPLICATE, (int64_t)receipt->duplicates);
    return ST_OK;
}

static status_t read_clicks(call_t *call) {
    return click_log_read(&call->view, call->request, call->reply);
}

/* A rebuild that ends meanwhile deletes the generation that is being read. */
static status_t read_rollups(call_t *call, status_t (*read)(call_t *call, uint64_t generation)) {
    maintenance_t before, after;
    TRY(maintenance_load(&call->view, &after));
    do {
        before = after;
        TRY(read(call, before.generation));
        TRY(maintenance_load(&call->view, &after));
    } while (after.generation != before.generation);
    return ST_OK;
}

static status_t stats_in(call_t *call, uint64_t generation) {
    return stats_read(&call->view, generation, call->request, call->reply);
}

static status_t get_stats(call_t *call) {
    return read_rollups(call, stats_in);
}

static status_t totals_in(call_t *call, uint64_t generation) {
    return totals_read(&call->view, generation, ((const totals_request_t *)call->request)->links,
                       call->now_ms, &((click_totals_t *)call->reply)->totals);
}

static status_t get_totals(call_t *call) {
    return read_rollups(call, totals_in);
}

static status_t ranking_in(call_t *call, uint64_t generation) {
    return totals_rank(&call->view, generation, call->request, call->reply);
}

static status_t get_ranking(call_t *call) {
    return read_rollups(call, ranking_in);
}

static status_t report_rebuild(call_t *call) {
    maintenance_t maintenance;
    TRY(maintenance_load(&call->view, &maintenance));
    *(rebuild_status_t *)call->reply =
        (rebuild_status_t){maintenance.generation, maintenance.first_whole_day};
    return ST_OK;
}

static status_t start_rebuild(call_t *call) {
    TRY(maintenance_start_rebuild(&call->view, &call->change));
    return report_rebuild(call);
}

static status_t keep_up(call_t *call) {
    int64_t days = call->settings->click_retention_days;
    int64_t first_kept_day = days ? call->now_ms / DAY_MS - days : 0;
    return maintenance_step(&call->view, first_kept_day > 0 ? (uint64_t)first_kept_day : 0,
                            &call->change, &call->wait);
}

static status_t publish_metrics(call_t *call) {
    uint64_t clicks;
    maintenance_t maintenance;
    TRY(click_log_total(&call->view, &clicks));
    TRY(maintenance_load(&call->view, &maintenance));
    metric_set(call->metrics, METRIC_CLICKS_STORED, (int64_t)clicks);
    metric_set(call->metrics, METRIC_REBUILDING, maintenance.phase != REBUILD_IDLE);
    return ST_OK;
}

static const handler_t handlers[] = {
    {MSG_CLICKS_ADD, add_clicks},         {MSG_CLICKS_READ, read_clicks},
    {MSG_STATS_GET, get_stats},           {MSG_CLICK_TOTALS, get_totals},
    {MSG_LINK_RANKING, get_ranking},      {MSG_REBUILD_START, start_rebuild},
    {MSG_REBUILD_STATUS, report_rebuild},
};

const actor_t analytics_actor = {.role = ROLE_ANALYTICS,
                                 .handlers = handlers,
                                 .handler_count = COUNT_OF(handlers),
                                 .derive = analytics_derive,
                                 .merge = analytics_merge,
                                 .tick = keep_up,
                                 .committed = publish_metrics};
