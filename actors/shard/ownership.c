/* Which slots are this shard's. It stores them, so that it can start while the directory is down.
 */
#include "actors/shard/handlers.h"
#include "storage/shard/keys.h"

/* clang-format off */
#define OWNERSHIP_FIELDS(F, R) \
    F(R, 1, u64, map_epoch) \
    F(R, 2, bytes, slots) /* a slot set */
RECORD(ownership, OWNERSHIP_FIELDS);
/* clang-format on */

static status_t load(const call_t *call, ownership_t *ownership) {
    return allow_missing(
        VIEW_LOAD(&call->view, FAMILY_RECORDS, OWNERSHIP_KEY, ownership, ownership));
}

status_t shard_assign_slots(call_t *call) {
    const cluster_t *cluster = call->request;
    ownership_t ownership;
    TRY(load(call, &ownership));
    if (cluster->map_epoch <= ownership.map_epoch)
        return ST_OK;
    slot_set_t slots = cluster_slots_of(cluster, call->identity->member);
    ownership = (ownership_t){cluster->map_epoch, slot_set_bytes(&slots)};
    CALL_PUT(call, OWNERSHIP_KEY, ownership, &ownership);
    return ST_OK;
}

status_t shard_refresh_ownership(call_t *call) {
    shard_state_t *state = call->state;
    ownership_t ownership;
    TRY(load(call, &ownership));
    if (ownership.map_epoch == state->map_epoch)
        return ST_OK;
    slot_set_t slots = slot_set_of_bytes(ownership.slots);
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        state->owned[slot] = slot_set_has(&slots, slot);
    state->map_epoch = ownership.map_epoch;
    return ST_OK;
}

slot_set_t shard_owned_slots(const call_t *call) {
    const shard_state_t *state = call->state;
    slot_set_t slots = {0};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        if (state->owned[slot])
            slot_set_add(&slots, slot);
    return slots;
}

status_t shard_check_owner(const call_t *call, const link_name_t *name) {
    const shard_state_t *state = call->state;
    TRY(link_name_check(name, call->problem));
    unsigned slot = code_slot(name->domain, name->code);
    if (state->owned[slot])
        return ST_OK;
    return problem_set(call->problem, ST_MOVED, "slot %u is not at this shard; try again shortly",
                       slot);
}
