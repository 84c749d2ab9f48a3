#include "storage/shard/region_merge.h"

#include "proto/model/links/code.h"
#include "storage/shard/keys.h"
#include "storage/shard/link_history.h"
#include "storage/shard/links.h"

typedef struct {
    const view_t *view;
    slice_t key;
    link_name_t name;
    slice_t offered, held; /* the second is empty when there is none */
    bool is_from_decider;
    shard_record_t record; /* the offered one, decoded */
} offer_t;

bool region_merge_exchanges(char kind) {
    return kind == RECORD_LINK || kind == RECORD_AUDIT || kind == RECORD_DECISION ||
           kind == RECORD_ALLOWANCE;
}

static status_t refuse(const offer_t *self) {
    return problem_set(self->view->problem, ST_BAD_MESSAGE,
                       "a record of the link \"%.*s\" is malformed, or under the wrong key",
                       SLICE_ARG(self->name.code));
}

static bool link_wins(const link_t *offered, const link_t *held, bool is_from_decider) {
    bool is_deleted = offered->behaviour.state == LINK_DELETED;
    if (is_deleted != (held->behaviour.state == LINK_DELETED))
        return is_deleted;
    if (offered->created_at_us != held->created_at_us)
        return is_from_decider;
    if (offered->version != held->version)
        return offered->version > held->version;
    return offered->touches == held->touches ? is_from_decider : offered->touches > held->touches;
}

static status_t take_link(const offer_t *self, change_t *change) {
    arena_t *arena = self->view->arena;
    link_t offered = self->record.link, held;
    if ((offered.behaviour.state == LINK_DELETED ? link_check_origin : link_check)(
            &offered, self->view->problem) != ST_OK)
        return refuse(self);
    TRY(view_decode(self->view, &link_type, self->held, &held));
    if (self->held.len && (slice_equal(self->offered, self->held) ||
                           !link_wins(&offered, &held, self->is_from_decider)))
        return ST_OK;
    /* The alias record goes in the same change as the link, so that no other spelling is ever
     * free. */
    if (offered.is_alias && !held.is_alias)
        change_put(change, arena, shard_key(arena, RECORD_ALIAS, &offered.name),
                   ENCODE(arena, alias, &(alias_t){offered.name.code}));
    change_put(change, arena, self->key, self->offered);
    return ST_OK;
}

/* Only a region's own pruning changes an audit entry, but a creation entry is stored again anyway.
 * If it arrived before the link's second version, storing that version removed it from the index.
 */
static status_t take_audit_entry(const offer_t *self, change_t *change) {
    if (!self->held.len || self->record.entry.version == FIRST_VERSION)
        change_put(change, self->view->arena, self->key,
                   self->held.len ? self->held : self->offered);
    return ST_OK;
}

static status_t take_decision(const offer_t *self, change_t *change) {
    decision_t offered = self->record.decision, held;
    TRY(view_decode(self->view, &decision_type, self->held, &held));
    bool is_later = decision_version(&offered) == decision_version(&held)
                        ? offered.reports > held.reports
                        : decision_version(&offered) > decision_version(&held);
    if (!self->held.len || is_later)
        change_put(change, self->view->arena, self->key, self->offered);
    return ST_OK;
}

static status_t take_allowance(const offer_t *self, change_t *change) {
    allowance_t held;
    TRY(view_decode(self->view, &allowance_type, self->held, &held));
    if (allowance_is_later(&self->record.allowance, &held))
        change_put(change, self->view->arena, self->key, self->offered);
    return ST_OK;
}

status_t region_merge_record(const view_t *view, change_t *change, slice_t key, slice_t value,
                             bool is_from_decider) {
    char kind = shard_key_kind(key);
    if (!region_merge_exchanges(kind))
        return ST_OK;
    offer_t self = {view,  key,       shard_key_name(key),
                    value, SLICE(""), .is_from_decider = is_from_decider};
    if (!codec_decode(view->arena, shard_record_type(kind), value, &self.record) ||
        !slice_equal(key, shard_proper_key(view->arena, key, &self.record)))
        return refuse(&self);
    TRY(allow_missing(view_get(view, FAMILY_RECORDS, key, &self.held)));
    change->slot = code_slot(self.name.domain, self.name.code);
    return (kind == RECORD_LINK        ? take_link
            : kind == RECORD_AUDIT     ? take_audit_entry
            : kind == RECORD_ALLOWANCE ? take_allowance
                                       : take_decision)(&self, change);
}
