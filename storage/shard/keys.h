/* The keys of a shard's records. All that belong to a link start with its slot and stand together,
 * so that they are written and compressed together.
 *
 *     slot domain code L          link, or its tombstone
 *     slot domain folded-code A   the spelling of an alias, which holds every ASCII case of it
 *     slot domain code U version  audit entry of a link, unless it is implied (link_history.h)
 *     slot domain code D number   abuse decision about a link
 *     slot domain code S          allowance of a limited link: its spent and leased clicks
 *     slot "" hash I              the first use of an Idempotency-Key
 *     0xFF L                      the lost codes, as the directory lists them
 *     0xFF S                      the slots that this shard owns
 */
#ifndef STORAGE_SHARD_KEYS_H
#define STORAGE_SHARD_KEYS_H

#include "proto/model/links/allowance.h"
#include "proto/model/links/audit.h"
#include "proto/model/links/decision.h"
#include "proto/wire/link_messages.h"
#include "storage/core/key.h"

enum {
    RECORD_LINK = 'L',
    RECORD_ALIAS = 'A',
    RECORD_AUDIT = 'U',
    RECORD_DECISION = 'D',
    RECORD_ALLOWANCE = 'S',
    RECORD_IDEMPOTENCY = 'I'
};

/* clang-format off */
#define ALIAS_FIELDS(F, R) \
    F(R, 1, text, code) /* as it was typed, since the key has it in lower case */
RECORD(alias, ALIAS_FIELDS);
/* clang-format on */

typedef union {
    link_t link;
    alias_t alias;
    audit_entry_t entry;
    decision_t decision;
    allowance_t allowance;
    idempotency_t used;
} shard_record_t;

#define LOST_CODES_KEY SLICE("\xFFL")
#define OWNERSHIP_KEY SLICE("\xFFS")

slice_t shard_key(arena_t *arena, char kind, const link_name_t *name);
slice_t shard_audit_key(arena_t *arena, const link_name_t *name, uint64_t version);
slice_t shard_decision_key(arena_t *arena, const link_name_t *name, uint64_t number);
/* The first key that a slot can have. */
slice_t shard_slot_start(arena_t *arena, unsigned slot);
/* The kind of a record that belongs to a slot, else 0. */
char shard_key_kind(slice_t key);
link_name_t shard_key_name(slice_t key);

/* NULL for a kind that this version does not know. */
const codec_type_t *shard_record_type(char kind);
/* The key that the content of the record which was found at `key` calls for. */
slice_t shard_proper_key(arena_t *arena, slice_t key, const shard_record_t *record);

#endif
