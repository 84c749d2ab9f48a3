/* An audit entry: who changed what, from what to what. It is written in the change that it records.
 */
#ifndef PROTO_MODEL_LINKS_AUDIT_H
#define PROTO_MODEL_LINKS_AUDIT_H

#include "proto/model/links/link.h"

/* The actor recorded for changes that the system makes by itself. */
#define ACTOR_SYSTEM "system"

/* clang-format off */
#define AUDIT_ENTRY_FIELDS(F, R) \
    F(R, 1, text, tenant_id) \
    F(R, 2, text, action)    /* "link.update": the part before the dot is the subject's record type */ \
    F(R, 3, author, author) \
    F(R, 4, link_name, name) /* the link's, or just the domain */ \
    F(R, 5, text, subject)   /* the key's or tenant's id */ \
    F(R, 6, bytes, before)   /* the encoded record without its secrets; empty for none */ \
    F(R, 7, bytes, after) \
    F(R, 8, u64, version)    /* of the subject, which orders entries of one moment */ \
    /* The rest is only in a shard's store; see storage/shard/link_history.h. */ \
    F(R, 9, flag, is_difference) \
    F(R, 10, bytes, snapshot) /* the whole link before this change */ \
    F(R, 11, flag, is_pruned) \
    F(R, 12, flag, replaces_password) /* which `before` and `after` do not show; since version 2 */
RECORD(audit_entry, AUDIT_ENTRY_FIELDS);
/* clang-format on */

#endif
