/* Which slots this shard serves. */
#include "storage/shard/ownership.h"

#include "actors/shard/handlers.h"
#include "proto/base/log.h"
#include "storage/shard/keys.h"

void shard_save_ownership(call_t *call, const ownership_t *ownership) {
    ((shard_state_t *)call->state)->is_changing = true;
    ownership_save(ownership, call->arena, &call->change);
}

status_t shard_assign_slots(call_t *call) {
    const cluster_t *cluster = call->request;
    ownership_t ownership;
    TRY(ownership_load(&call->view, &ownership));
    if (!cluster->map_epoch || cluster->version <= ownership.cluster_version)
        return ST_OK;
    if (!ownership_follow(&ownership, cluster, call->identity->member))
        log_rarely(LEVEL_ERROR, "shard",
                   "%s lacks slots that the directory says are its own, so it is an old copy. "
                   "Their links answer 503 "
                   "until its real data is back, or the deployment is restored from a backup",
                   call->identity->directory);
    shard_save_ownership(call, &ownership);
    if (cluster->lost_codes.count)
        CALL_PUT(call, LOST_CODES_KEY, id_span_list, &cluster->lost_codes);
    return ST_OK;
}

status_t shard_refresh_ownership(call_t *call) {
    shard_state_t *state = call->state;
    if (call->is_replayed)
        state->cleaned_to.len = 0;
    else if (state->is_loaded && !state->is_changing)
        return ST_OK;
    ownership_t ownership;
    TRY(ownership_load(&call->view, &ownership));
    state->region_ownership = region_ownership_pack(ownership.region_ownership);
    slot_set_t served = ownership_served(&ownership);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        state->is_served[slot] = slot_set_has(&served, slot);
    metric_set(call->metrics, METRIC_SLOTS, slot_set_count(&ownership.owned));
    metric_set(call->metrics, METRIC_SLOTS_STALE, slot_set_count(&ownership.stale));
    state->is_loaded = true;
    state->is_changing = false;
    return ST_OK;
}

status_t shard_served_slots(const call_t *call, slot_set_t *slots) {
    ownership_t ownership;
    status_t status = ownership_load(&call->view, &ownership);
    *slots = ownership_served(&ownership);
    return status;
}

status_t shard_check_owner(const call_t *call, const link_name_t *name) {
    const shard_state_t *state = call->state;
    TRY(link_name_check(name, call->problem));
    unsigned slot = code_slot(name->domain, name->code);
    bool is_served = state->is_served[slot];
    /* A write must see a fence that is earlier in its own group. */
    if (call->journal && state->is_changing) {
        slot_set_t served;
        TRY(shard_served_slots(call, &served));
        is_served = slot_set_has(&served, slot);
    }
    return is_served ? ST_OK
                     : problem_set(call->problem, ST_MOVED,
                                   "slot %u is not at this shard; try again shortly", slot);
}

status_t shard_region_ownership(const call_t *call, region_ownership_t *region_ownership) {
    const shard_state_t *state = call->state;
    *region_ownership = region_ownership_unpack(state->region_ownership);
    if (!call->journal || !state->is_changing)
        return ST_OK;
    ownership_t ownership;
    status_t status = ownership_load(&call->view, &ownership);
    *region_ownership = ownership.region_ownership;
    return status;
}

status_t shard_check_decider(const call_t *call, slice_t code) {
    region_ownership_t region_ownership;
    TRY(shard_region_ownership(call, &region_ownership));
    return region_decides(region_ownership, code)
               ? ST_OK
               : call_redirect_to_region(call, region_ownership,
                                         region_decider_of(region_ownership, code));
}
