/* The stores of a deployment that a restore is building, all open for writing. */
#ifndef STORAGE_BACKUP_RESTORED_STORES_H
#define STORAGE_BACKUP_RESTORED_STORES_H

#include "proto/model/cluster/cluster.h"
#include "proto/model/links/link_name.h"
#include "storage/backup/archive.h"
#include "storage/core/journal.h"

/* The author of what a restore changes. */
#define ACTOR_RESTORE "restore"

typedef struct {
    identity_t identity;
    store_t *store;
    journal_t *journal;
    position_t saved_end; /* where its log ended in the backup */
} restored_store_t;

/* Set the first four fields, and then call restored_open. */
typedef struct {
    const manifest_t *manifest;
    int64_t now_ms;
    arena_t *arena;
    problem_t *problem;

    restored_store_t *stores; /* in the manifest's order, so the directory is first */
    cluster_t saved_cluster;  /* as the backup has it */
} restored_t;

/* `directories` has one path for each store, whose files are in db/ below it. Close it even after a
 * failure. */
status_t restored_open(restored_t *self, const char *const *directories);
void restored_close(restored_t *self);

/* These give NULL when there is none. */
restored_store_t *restored_in_role(const restored_t *self, role_t role);
restored_store_t *restored_owner_of(const restored_t *self, unsigned slot);

/* Look-ups through the view see submitted changes, but cursors see only committed ones. */
view_t restored_view(const restored_t *self, const restored_store_t *store, arena_t *arena);
/* Logs and applies a change, unless it has no edits. */
status_t restored_submit(const restored_t *self, const restored_store_t *store, change_t change);
status_t restored_commit(const restored_t *self);

static inline author_t restored_author(const restored_t *self) {
    return (author_t){SLICE(ACTOR_RESTORE), self->now_ms * 1000};
}

#endif
