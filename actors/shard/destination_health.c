/* Keeping what the checker found at a link's destination. */
#include "actors/shard/handlers.h"
#include "proto/model/links/audit.h"
#include "storage/shard/links.h"

static health_t health_after(health_t health, const check_result_t *result, int64_t now_ms) {
    health.checked_at_ms = now_ms;
    health.finding = result->finding;
    if (result->outcome != CHECK_UNKNOWN) {
        health.failures = result->outcome == CHECK_FAILED ? health.failures + 1 : 0;
        health.is_broken = health.failures && health.failures >= result->failures_to_break;
    }
    return health;
}

status_t shard_record_check(call_t *call) {
    static const metric_t counted[] = {METRIC_CHECKS_UNKNOWN, METRIC_CHECKS_ALIVE,
                                       METRIC_CHECKS_FAILED};
    const check_result_t *result = call->request;
    link_t before;
    TRY(label_check("finding", result->finding, HEALTH_FINDING_MAX_BYTES, call->problem));
    TRY(label_check("title", result->title, TITLE_MAX_BYTES, call->problem));
    if (result->outcome >= COUNT_OF(counted))
        return field_refuse(call->problem, "outcome", "is out of range");
    TRY(shard_find_for_writing(call, &(link_request_t){.name = result->name}, &before));
    if (!slice_equal(before.behaviour.destination_url, result->url))
        return ST_OK;
    link_t after = before;
    after.health = health_after(before.health, result, call->now_ms);
    metric_add(call->metrics, counted[result->outcome], 1);
    metric_add(call->metrics, METRIC_DESTINATIONS_BROKEN,
               after.health.is_broken && !before.health.is_broken);
    if (before.title.len || !result->title.len) {
        after.touches++;
        links_put(&call->view, &call->change, &after);
        return ST_OK;
    }
    after.title = result->title;
    after.last_edit = shard_author_after(call, (author_t){SLICE(ACTOR_SYSTEM), 0}, &before);
    after.version++;
    links_update(&call->view, &call->change, &before, &after, shard_history_form(call));
    return ST_OK;
}
