/* The audit entries of links. Most links never change, so the entry of a creation is not stored
 * while the link itself still says all that the entry would. */
#ifndef STORAGE_SHARD_HISTORY_H
#define STORAGE_SHARD_HISTORY_H

#include "proto/model/links/audit.h"
#include "storage/core/change.h"
#include "storage/core/view.h"

enum { FIRST_VERSION = 1 };

/* Whether the link stands for the entry of its own creation. */
static inline bool history_is_implied(const link_t *link) {
    return link->version == FIRST_VERSION && link->behaviour.state != LINK_DELETED;
}

/* That entry, without what the link was made with. */
audit_entry_t history_creation(const link_t *link);

/* What an owner may see of a link for ever, and none of what an entry says already. */
slice_t history_form(arena_t *arena, const link_t *link);

/* Adds the entry of a write to `change`, and the implied one if `before` stood for it. This must
 * follow the write itself, which takes the implied entry out of the index. */
void history_add(arena_t *arena, change_t *change, const link_t *before,
                 const audit_entry_t *entry);

/* The encoded entry, be it stored or implied. ST_NOT_FOUND comes without a problem. */
status_t history_get(const view_t *view, const link_name_t *name, uint64_t version, slice_t *entry);

#endif
