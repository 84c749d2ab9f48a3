/* Links. A deleted one leaves a tombstone in its place, so that no code is ever reused. */
#ifndef STORAGE_SHARD_LINKS_H
#define STORAGE_SHARD_LINKS_H

#include "proto/wire/abuse_messages.h"
#include "storage/shard/link_history.h"

/* Finds the link with exactly that code, or else an alias that differs only in ASCII case. For a
 * deleted link the result is its tombstone, which has the state LINK_DELETED and nothing that its
 * owner wrote. Gives ST_NOT_FOUND, without a problem, if the code was never used. */
status_t links_find(const view_t *view, const link_name_t *name, link_t *link);

/* Whether the code may have been generated and then lost to a restore. */
status_t links_may_be_lost(const view_t *view, slice_t code, bool *may_be_lost);
/* For a code that somebody has chosen: ST_ALIAS_RETIRED if it is unused, but may have been lost. */
status_t links_check_not_lost(const view_t *view, const link_name_t *name);

/* These add the write and its audit entry to `change`. The first refuses a code that was ever
 * claimed; given a link with the state LINK_DELETED, it only retires the code. */
status_t links_insert(const view_t *view, change_t *change, const link_t *link);
void links_update(const view_t *view, change_t *change, const link_t *before, const link_t *after,
                  history_form_t form);
/* Stores the link's next version, with an audit entry that records something other than an edit of
 * its content. */
void links_put_with_audit(const view_t *view, change_t *change, link_t link, const char *action,
                          author_t author, slice_t before, slice_t after, history_form_t form);
/* Stores a link without an audit entry. Use it only if the link's version and the fields of
 * link_field_table.h are unchanged, since earlier entries are completed from those. */
void links_put(const view_t *view, change_t *change, const link_t *link);
void links_retire(const view_t *view, change_t *change, const link_t *link, const char *action,
                  author_t author, history_form_t form);

/* Reads one page of a slot's links. Deleted links appear as their tombstones. */
status_t links_walk(const view_t *view, const slot_walk_t *walk, slot_links_t *found);

#endif
