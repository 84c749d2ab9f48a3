/* What every operation on links needs to know: who asks, and where its results go. Operations know
 * nothing of HTTP or JSON, so that every way in can share them. */
#ifndef GATEWAY_LINKS_OPERATION_H
#define GATEWAY_LINKS_OPERATION_H

#include "gateway/parts.h"

typedef struct {
    bool is_operator;
    bool is_guest;
    slice_t key_id;
    slice_t tenant_id; /* the one that it acts in */
    bool names_tenant; /* the operator chose that tenant, and sees no other */
    slice_t address;
} caller_t;

typedef struct {
    gateway_t *gateway;
    arena_t *arena;
    problem_t *problem;
    int64_t now_ms;
    cluster_t cluster;
    slice_t host; /* the name by which the caller reached us */
    caller_t caller;
} operation_t;

/* With the gateway's usual timeout. */
status_t operation_ask(const operation_t *self, exchange_t *exchange);
/* Asks the shard of that link. After a write, this gateway's cache shows the result at once. */
status_t operation_ask_shard(const operation_t *self, const link_name_t *name,
                             exchange_t *exchange);

/* The caller's link of that name, which may have the state LINK_DELETED. */
status_t link_find(const operation_t *self, const link_name_t *name, link_t *link);
status_t link_delete(const operation_t *self, const link_name_t *name);

slice_t link_short_url(const operation_t *self, const link_name_t *name);

#endif
