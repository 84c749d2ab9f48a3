/* This shard's part of a listing. Each reply names the slots that it covers. */
#include "actors/shard/handlers.h"
#include "storage/shard/listing.h"

static slot_set_t cover_own_slots(call_t *call) {
    slot_set_t slots = shard_owned_slots(call);
    ((page_t *)call->reply)->slots = arena_copy(call->arena, slot_set_bytes(&slots));
    return slots;
}

status_t shard_list_links(call_t *call) {
    const link_query_t *query = call->request;
    TRY(id_check("tenant_id", query->tenant_id, call->problem));
    TRY(label_check("tag", query->tag, TAG_MAX_BYTES, call->problem));
    slot_set_t slots = cover_own_slots(call);
    return listing_links(&call->view, query, &slots, call->now_ms, call->reply);
}

status_t shard_list_audit(call_t *call) {
    const audit_query_t *query = call->request;
    if (query->name.code.len) {
        TRY(shard_check_owner(call, &query->name));
        return listing_history(&call->view, query, call->reply);
    }
    TRY(id_check("tenant_id", query->tenant_id, call->problem));
    slot_set_t slots = cover_own_slots(call);
    return listing_audit(&call->view, query, &slots, call->reply);
}
