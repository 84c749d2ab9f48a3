/* The audit entries of links. Most links never change, so the creation entry is not stored until
 * the first edit. Until then it is implied: it is computed from the link itself. */
#ifndef STORAGE_SHARD_LINK_HISTORY_H
#define STORAGE_SHARD_LINK_HISTORY_H

#include "proto/model/links/audit.h"
#include "storage/core/change.h"
#include "storage/core/view.h"

enum { FIRST_VERSION = 1 };

/* Whether the link's creation entry is still implied by the link. */
static inline bool history_is_implied(const link_t *link) {
    return link->version == FIRST_VERSION && link->behaviour.state != LINK_DELETED;
}

/* Returns the implied creation entry, without its `after` field. */
audit_entry_t history_creation(const link_t *link);

/* Encodes the fields of a link that an audit entry keeps. It leaves out the password hash, and the
 * fields that the entry has already. */
slice_t history_encode_link(arena_t *arena, const link_t *link);

/* Adds the audit entry of a write to `change`, and also the creation entry if that was implied by
 * `before`. Call it after adding the write itself, which removes the implied entry from the
 * index. */
void history_add(arena_t *arena, change_t *change, const link_t *before,
                 const audit_entry_t *entry);

/* Gets the encoded entry, whether stored or implied. ST_NOT_FOUND does not set a problem. */
status_t history_get(const view_t *view, const link_name_t *name, uint64_t version, slice_t *entry);

#endif
