#include "proto/model/links/revocation_state.h"

#include "proto/model/links/generated_code.h"

static const revocation_state_entry_t *entry_of(revocation_state_t self, unsigned region) {
    for (size_t i = 0; i < self.entries.count; i++)
        if (self.entries.items[i].region == region)
            return &self.entries.items[i];
    return NULL;
}

static bool supersedes(const revocation_state_entry_t *entry,
                       const revocation_state_entry_t *other) {
    if (entry->revocation.id == other->revocation.id)
        return entry->cancelled.at_us > other->cancelled.at_us;
    return entry->revocation.change.at_us > other->revocation.change.at_us;
}

revocation_state_t revocation_state_merge(arena_t *arena, revocation_state_t self,
                                          revocation_state_t other) {
    revocation_state_t merged = {0};
    for (unsigned region = 0; region < REGION_COUNT; region++) {
        const revocation_state_entry_t *own = entry_of(self, region),
                                       *offered = entry_of(other, region);
        const revocation_state_entry_t *kept =
            offered && (!own || supersedes(offered, own)) ? offered : own;
        if (kept)
            LIST_ADD(arena, merged.entries) = *kept;
    }
    return merged;
}

revocation_state_t revocation_state_record(arena_t *arena, revocation_state_t self, unsigned region,
                                           const revocation_t *revocation) {
    revocation_state_t next = {0};
    for (unsigned each = 0; each < REGION_COUNT; each++) {
        const revocation_state_entry_t *known = entry_of(self, each);
        if (each == region && !revocation->is_lifted)
            LIST_ADD(arena, next.entries) =
                (revocation_state_entry_t){region, .revocation = *revocation};
        else if (known)
            LIST_ADD(arena, next.entries) = (revocation_state_entry_t){
                each, known->revocation,
                known->cancelled.at_us ? known->cancelled : revocation->change};
    }
    return next;
}

static bool outranks(const revocation_state_entry_t *entry, const revocation_state_entry_t *other) {
    if (!entry->cancelled.at_us != !other->cancelled.at_us)
        return !entry->cancelled.at_us;
    return entry->cancelled.at_us
               ? entry->cancelled.at_us > other->cancelled.at_us
               : entry->revocation.effective_at_ms < other->revocation.effective_at_ms;
}

revocation_t revocation_state_outcome(revocation_state_t self) {
    const revocation_state_entry_t *best = NULL;
    for (size_t i = 0; i < self.entries.count; i++)
        best = !best || outranks(&self.entries.items[i], best) ? &self.entries.items[i] : best;
    revocation_t outcome = best ? best->revocation : (revocation_t){0};
    if (best && best->cancelled.at_us) {
        outcome.is_lifted = true;
        outcome.change = best->cancelled;
    }
    return outcome;
}
