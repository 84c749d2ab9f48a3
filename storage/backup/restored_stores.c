#include "storage/backup/restored_stores.h"

#include "storage/analytics/maintenance.h"
#include "storage/analytics/totals.h"
#include "storage/directory/accounts.h"
#include "storage/directory/kinds.h"
#include "storage/shard/indexes.h"

enum { CACHE_MB = 32 };

static status_t open_store(const restored_t *self, restored_store_t *each) {
    role_t role = each->identity.role;
    store_options_t options = {.cache_mb = CACHE_MB,
                               .merge = role == ROLE_ANALYTICS ? analytics_merge : NULL};
    derive_fn *derive = role == ROLE_ANALYTICS   ? analytics_derive
                        : role == ROLE_SHARD     ? indexes_derive
                        : role == ROLE_DIRECTORY ? accounts_derive
                                                 : NULL;
    each->store = store_open(&each->identity, &options, self->problem);
    each->journal = each->store ? journal_open(each->store, derive, 1, self->problem) : NULL;
    if (!each->journal)
        return self->problem->status;
    each->saved_end = journal_position(each->journal);
    return ST_OK;
}

status_t restored_open(restored_t *self, const char *const *directories) {
    const saved_store_list_t *saved = &self->manifest->stores;
    self->stores = ARENA_ARRAY(self->arena, restored_store_t, saved->count);
    for (size_t i = 0; i < saved->count; i++) {
        self->stores[i].identity = (identity_t){.directory = (char *)directories[i],
                                                .role = (role_t)saved->items[i].role,
                                                .member = saved->items[i].member,
                                                .deployment = self->manifest->deployment,
                                                .format = saved->items[i].format};
        TRY(open_store(self, &self->stores[i]));
    }
    view_t view = restored_view(self, self->stores, self->arena);
    return allow_missing(
        VIEW_LOAD(&view, FAMILY_RECORDS, CLUSTER_KEY, cluster, &self->saved_cluster));
}

void restored_close(restored_t *self) {
    for (size_t i = 0; self->stores && i < self->manifest->stores.count; i++) {
        journal_close(&self->stores[i].journal);
        store_close(&self->stores[i].store);
    }
}

restored_store_t *restored_in_role(const restored_t *self, role_t role) {
    for (size_t i = 0; i < self->manifest->stores.count; i++)
        if (self->stores[i].identity.role == role)
            return &self->stores[i];
    return NULL;
}

restored_store_t *restored_owner_of(const restored_t *self, unsigned slot) {
    const member_t *owner = cluster_slot_owner(&self->saved_cluster, slot);
    const saved_store_t *saved = owner ? manifest_store(self->manifest, owner->id) : NULL;
    return saved ? &self->stores[saved - self->manifest->stores.items] : NULL;
}

view_t restored_view(const restored_t *self, const restored_store_t *store, arena_t *arena) {
    return journal_view(store->journal, arena, self->problem);
}

status_t restored_submit(const restored_t *self, const restored_store_t *store, change_t change) {
    return journal_submit(store->journal, change, self->now_ms, self->problem);
}

status_t restored_commit(const restored_t *self) {
    for (size_t i = 0; i < self->manifest->stores.count; i++)
        TRY(journal_commit(self->stores[i].journal, self->now_ms, self->problem));
    return ST_OK;
}
