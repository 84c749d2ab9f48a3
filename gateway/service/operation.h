/* What every operation needs to know: who asks, and where its results go. Operations know nothing
 * of HTTP or JSON, so that every way in can share them. */
#ifndef GATEWAY_SERVICE_OPERATION_H
#define GATEWAY_SERVICE_OPERATION_H

#include "gateway/service/service.h"
#include "proto/model/url/address.h"

typedef struct {
    bool is_operator;
    bool is_guest;
    slice_t key_id;
    uint64_t scopes;
    tenant_t tenant;   /* the one that it acts in */
    bool names_tenant; /* the operator chose that tenant, and sees no other */
    address_t address;
} caller_t;

typedef struct {
    const service_t *service;
    arena_t *arena;
    problem_t *problem;
    int64_t now_ms;
    cluster_t cluster;
    slice_t host; /* the name by which the caller reached us */
    caller_t caller;
} operation_t;

/* For what the gateway does by itself, with an operator's reach. Its cluster is empty. */
operation_t operation_of_system(const service_t *service, arena_t *arena, problem_t *problem);

/* The tenant whose things the caller may touch; empty when that is everyone's. */
slice_t caller_reach(const caller_t *self);
author_t operation_author(const operation_t *self);
/* Asks for what the directory has stored a moment ago. */
void operation_catch_up(const operation_t *self);

/* These ask with the gateway's usual timeout. After a write, this gateway shows the result at once.
 */
status_t operation_ask(const operation_t *self, exchange_t *exchange);
status_t operation_ask_shard(const operation_t *self, const link_name_t *name,
                             exchange_t *exchange);
/* For those who send several at once: what operation_ask_shard does once the exchange is over. */
void operation_conclude(const operation_t *self, const link_name_t *name, exchange_t *exchange);

/* A hash under the deployment's key, of a number and some bytes. `len` is 16 to 64. */
slice_t operation_hash(const operation_t *self, uint64_t salt, slice_t bytes, size_t len);

/* The stored name of a domain that the caller typed: empty for the default one. */
status_t operation_name_domain(const operation_t *self, slice_t typed, slice_t *domain);
/* As far as this gateway knows at present. */
bool operation_owns_domain(const operation_t *self, slice_t name);
/* Whether that is a verified domain of the caller's tenant, or the default one. */
status_t operation_check_domain(const operation_t *self, slice_t domain);

/* The caller's link of that name, which may have the state LINK_DELETED. */
status_t link_find(const operation_t *self, const link_name_t *name, link_t *link);
/* The same from the region that decides about it, as this one's copy may be behind. */
status_t link_find_to_change(const operation_t *self, const link_name_t *name, link_t *link);
/* Its state as the API names it. If that is "revoked", `revocation` is the cause. */
const char *link_state_name(const operation_t *self, const link_t *link, revocation_t *revocation);
/* ST_REVOKED while the link is revoked. */
status_t link_check_not_revoked(const operation_t *self, const link_t *link);
/* Stores the owner's fields of `link`, an edited copy of `before`, unless they are the same.
 * ST_CHANGED when another write came in between. */
status_t link_update(const operation_t *self, const link_t *before, link_t *link);
/* `version` is a condition unless it is 0. */
status_t link_delete(const operation_t *self, const link_name_t *name, uint64_t version);

slice_t link_short_url(const operation_t *self, const link_name_t *name);

#endif
