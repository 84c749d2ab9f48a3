/* Making, reading and removing one link. */
#include "storage/shard/links.h"

#include "actors/shard/handlers.h"
#include "proto/base/clock.h"
#include "storage/shard/indexes.h"

enum { SWEEP_BATCH = 500 };

status_t shard_create_link(call_t *call) {
    link_t link = *(const link_t *)call->request;
    if (!link.created_at_us)
        link.created_at_us = call->now_ms * 1000;
    link.version = 1;
    TRY(link_check(&link, call->problem));
    TRY(shard_check_owner(call, &link.name));
    return links_insert(&call->view, &call->change, &link);
}

status_t shard_resolve_link(call_t *call) {
    TRY(shard_check_owner(call, call->request));
    link_t link;
    TRY(links_find(&call->view, call->request, &link));
    *(target_t *)call->reply = (target_t){link.name.code, link.tenant_id, link.behaviour};
    return ST_OK;
}

/* Another tenant's link, deleted or not, looks exactly like none. */
static status_t find_own_link(call_t *call, const link_request_t *request, link_t *link) {
    TRY(shard_check_owner(call, &request->name));
    status_t status = links_find(&call->view, &request->name, link);
    if (status == ST_NOT_FOUND || (status == ST_OK && request->tenant_id.len &&
                                   !slice_equal(request->tenant_id, link->tenant_id)))
        return problem_set(call->problem, ST_NOT_FOUND, "there is no link \"%.*s\" on this domain",
                           SLICE_ARG(request->name.code));
    return status;
}

status_t shard_get_link(call_t *call) {
    return find_own_link(call, call->request, call->reply);
}

status_t shard_delete_link(call_t *call) {
    link_t link;
    TRY(find_own_link(call, call->request, &link));
    TRY(link_check_not_deleted(&link, call->problem));
    return links_retire(&call->view, &call->change, &link);
}

status_t shard_sweep(call_t *call) {
    if (!call->settings->sweep_after_s)
        return ST_OK;
    link_name_list_t names;
    TRY(indexes_expired(&call->view, call->now_ms - call->settings->sweep_after_s * SECOND_MS,
                        SWEEP_BATCH, &names));
    int64_t swept = 0;
    for (size_t i = 0; i < names.count; i++) {
        link_t link;
        if (shard_check_owner(call, &names.items[i]) != ST_OK)
            continue;
        TRY(links_find(&call->view, &names.items[i], &link));
        TRY(links_retire(&call->view, &call->change, &link));
        TRY(call_submit(call));
        swept++;
    }
    metric_add(call->metrics, METRIC_LINKS_SWEPT, swept);
    call->wait = swept == SWEEP_BATCH;
    return ST_OK;
}
