#include "gateway/links/operation.h"

#include "proto/model/percent.h"

status_t operation_ask(const operation_t *self, exchange_t *exchange) {
    return client_ask(self->gateway->client, self->arena, exchange,
                      self->gateway->settings->actor_timeout_ms, self->problem);
}

status_t operation_ask_shard(const operation_t *self, const link_name_t *name,
                             exchange_t *exchange) {
    exchange->slot = code_slot(name->domain, name->code);
    status_t status = operation_ask(self, exchange);
    if (message_of(exchange->type)->lane == LANE_WRITE &&
        (status == ST_OK || exchange->maybe_applied))
        cache_invalidate(self->gateway->cache, name, UINT64_MAX);
    if (exchange->maybe_applied)
        problem_set(self->problem, status, "%s. The change may or may not have been made",
                    self->problem->detail);
    return status;
}

static link_request_t request_for(const operation_t *self, const link_name_t *name) {
    bool sees_all = self->caller.is_operator && !self->caller.names_tenant;
    return (link_request_t){*name, sees_all ? SLICE("") : self->caller.tenant_id};
}

status_t link_find(const operation_t *self, const link_name_t *name, link_t *link) {
    link_request_t request = request_for(self, name);
    return operation_ask_shard(self, name, &EXCHANGE(LINK_GET, &request, link));
}

status_t link_delete(const operation_t *self, const link_name_t *name) {
    link_request_t request = request_for(self, name);
    return operation_ask_shard(self, name, &EXCHANGE(LINK_DELETE, &request, NULL));
}

slice_t link_short_url(const operation_t *self, const link_name_t *name) {
    slice_t base_url = gateway_base_url(self->gateway, &self->cluster);
    slice_t path = percent_encode(self->arena, name->code, "/");
    return arena_printf(self->arena, "%.*s/%.*s", SLICE_ARG(base_url), SLICE_ARG(path));
}
