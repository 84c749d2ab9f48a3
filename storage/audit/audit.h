/* What shards and the directory share in keeping audit entries. */
#ifndef STORAGE_AUDIT_AUDIT_H
#define STORAGE_AUDIT_AUDIT_H

#include "proto/model/links/audit.h"
#include "proto/wire/link_messages.h"

enum { AUDIT_VERSION_BYTES = 5 };

/* The time and the version, both inverted, then the domain, the code and the subject. */
slice_t audit_sort_key(arena_t *arena, const audit_entry_t *entry);
/* The name and version back from that. */
audit_entry_t audit_from_sort_key(slice_t sort_key);

/* Everything but the code. */
bool audit_matches(const audit_query_t *query, const audit_entry_t *entry);

#endif
