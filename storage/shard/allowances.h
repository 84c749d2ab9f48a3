/* The allowances of limited links. Each is a record beside its link, so that a click rewrites
 * neither the link nor its index rows, and drops nothing from a cache. */
#ifndef STORAGE_SHARD_ALLOWANCES_H
#define STORAGE_SHARD_ALLOWANCES_H

#include "proto/model/links/allowance.h"
#include "storage/shard/link_history.h"

/* `name` is as the link has it. Without a record, the result is an allowance that is not counting.
 */
status_t allowances_load(const view_t *view, const link_name_t *name, allowance_t *allowance);
/* Stores it as its next revision. */
void allowances_put(const view_t *view, change_t *change, allowance_t allowance);

/* Marks the link as expired if its clicks are spent and it is not marked yet, and says whether it
 * did. */
bool allowances_expire_link(const view_t *view, change_t *change, const link_t *link,
                            const allowance_t *allowance, author_t author, history_form_t form);

#endif
