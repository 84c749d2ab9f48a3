/* How the audit entries of links are stored, and for how long. */
#include "actors/shard/handlers.h"
#include "storage/shard/keys.h"
#include "storage/shard/link_history.h"

history_form_t shard_history_form(const call_t *call) {
    return call_has_version(call, DEPLOYMENT_V2) ? HISTORY_DIFFERENCES : HISTORY_WHOLE;
}

static bool is_served_entry(const call_t *call, slice_t key) {
    const shard_state_t *state = call->state;
    return shard_key_kind(key) == RECORD_AUDIT &&
           state->is_served[big_endian_read(slice_head(key, 2))];
}

static status_t remove_entry(call_t *call, slice_t key, const audit_entry_t *entry) {
    call->change.slot = big_endian_read(slice_head(key, 2));
    return history_prune(&call->view, &call->change, entry);
}

status_t shard_prune_audit(call_t *call) {
    return audit_prune_some(
        call, &((shard_state_t *)call->state)->pruning,
        &(audit_records_t){.is_entry = is_served_entry, .remove = remove_entry});
}
