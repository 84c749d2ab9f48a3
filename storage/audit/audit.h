/* Sorting and filtering of audit entries, shared by the shards and the directory. */
#ifndef STORAGE_AUDIT_AUDIT_H
#define STORAGE_AUDIT_AUDIT_H

#include "proto/model/links/audit.h"
#include "proto/wire/link_messages.h"

enum { AUDIT_VERSION_BYTES = 5 };

/* The key is the time and the version, both inverted, then the domain, code and subject. */
slice_t audit_sort_key(arena_t *arena, const audit_entry_t *entry);
/* Recovers the entry's name and version from its sort key. */
audit_entry_t audit_from_sort_key(slice_t sort_key);

static inline bool audit_is_kept(const audit_entry_t *entry, int64_t since_us) {
    return !entry->is_pruned && entry->author.at_us >= since_us;
}

/* Applies every filter of the query except `name`'s code, which picks a link's history. */
bool audit_matches(const audit_query_t *query, const audit_entry_t *entry);

#endif
