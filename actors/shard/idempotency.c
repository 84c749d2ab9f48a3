/* Remembering for a day which request first used an Idempotency-Key. */
#include "actors/shard/handlers.h"
#include "proto/base/clock.h"
#include "storage/shard/indexes.h"
#include "storage/shard/keys.h"

enum { FORGET_BATCH = 500 };

status_t shard_claim_idempotency_key(call_t *call) {
    const idempotency_t *claim = call->request;
    idempotency_t *first = call->reply;
    link_name_t name = {.code = claim->key};
    TRY(shard_check_owner(call, &name));
    slice_t key = shard_key(call->arena, RECORD_IDEMPOTENCY, &name);
    status_t status = VIEW_LOAD(&call->view, FAMILY_RECORDS, key, idempotency, first);
    if (status != ST_NOT_FOUND)
        return status;
    *first = (idempotency_t){claim->key, slice_head(claim->request, ID_MAX_BYTES), claim->seed,
                             .at_ms = call->now_ms};
    if (claim->only_finds)
        return ST_OK;
    if (claim->tenant_id.len && call_has_version(call, DEPLOYMENT_V2)) {
        TRY(id_check("tenant_id", claim->tenant_id, call->problem));
        first->tenant_id = claim->tenant_id;
    }
    call->change.slot = code_slot(name.domain, name.code);
    CALL_PUT(call, key, idempotency, first);
    return ST_OK;
}

status_t shard_forget_idempotency_keys(call_t *call) {
    link_name_list_t names;
    TRY(indexes_due(&call->view, INDEX_IDEMPOTENCY, (region_ownership_t){0}, call->now_ms - DAY_MS,
                    FORGET_BATCH, &names));
    size_t forgotten = 0;
    for (size_t i = 0; i < names.count; i++) {
        const link_name_t *name = &names.items[i];
        if (shard_check_owner(call, name) != ST_OK)
            continue;
        call->change.slot = code_slot(name->domain, name->code);
        change_delete(&call->change, call->arena, shard_key(call->arena, RECORD_IDEMPOTENCY, name));
        TRY(call_submit(call));
        forgotten++;
    }
    call->wait |= forgotten == FORGET_BATCH;
    return ST_OK;
}
