#include "gateway/main/backups/later_data.h"

#include <inttypes.h>

#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/file.h"
#include "storage/analytics/totals.h"
#include "storage/repair/readable_rows.h"

typedef struct {
    replay_t *replay;
    replay_mode_t mode;
    role_t role;
    progress_t progress;
    uint64_t records;
} source_t;

static status_t take_record(void *context, slice_t key, slice_t value) {
    source_t *self = context;
    self->records++;
    progress_show(&self->progress, 0, "Reading a later %s", role_name(self->role));
    return replay_record(self->replay, self->mode, self->role, key, value);
}

static status_t read_store(source_t *self, const char *directory) {
    enum { CACHE_MB = 8 };
    const restored_t *restored = self->replay->restored;
    store_options_t options = {.cache_mb = CACHE_MB,
                               .merge = self->role == ROLE_ANALYTICS ? analytics_merge : NULL};
    view_t view = {.store = store_open_to_read(directory, &options, restored->problem),
                   .arena = restored->arena,
                   .problem = restored->problem};
    if (!view.store)
        return restored->problem->status;
    cursor_t *cursor = cursor_open(&view, FAMILY_RECORDS, (key_range_t){0}, SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);)
        status = take_record(self, key, value);
    status_t closed = cursor_close(&cursor);
    store_close(&view.store);
    return status != ST_OK ? status : closed;
}

static status_t read_backup(replay_t *replay, replay_mode_t mode, archive_t *archive,
                            uint64_t number) {
    manifest_t manifest;
    TRY(archive_load(archive, number, &manifest));
    TRY(archive_verify(archive, &manifest));
    for (size_t i = 0; i < manifest.stores.count; i++) {
        const saved_store_t *store = &manifest.stores.items[i];
        const char *directory = NULL;
        if (store->role == ROLE_ANALYTICS && mode == REPLAY_REMOVALS)
            continue;
        status_t status = archive_link_store(archive, store, &directory);
        if (status == ST_OK)
            status = read_store(&(source_t){replay, mode, .role = (role_t)store->role}, directory);
        if (directory)
            path_remove(directory, &(problem_t){0});
        TRY(status);
    }
    return ST_OK;
}

/* No code or key is ever removed, so the newest backup has everything that those between have. */
status_t later_backup_replay(replay_t *replay, replay_mode_t mode, archive_t *archive) {
    const u64_list_t *numbers = &archive->numbers;
    for (size_t i = numbers->count;
         i-- > 0 && numbers->items[i] > replay->restored->manifest->number;) {
        status_t status = read_backup(replay, mode, archive, numbers->items[i]);
        if (status != ST_CORRUPT)
            return status;
        terminal_notice("Warning: what only backup %" PRIu64 " has is left out: %s",
                        numbers->items[i], archive->problem->detail);
    }
    return ST_OK;
}

/* Without its identity, a store is known by the name that serve gave it. */
static role_t role_of_name(const char *path) {
    slice_t name = slice_of(basename(path));
    return role_named(slice_cut(&name, '-'));
}

static status_t add_store(const char *path, uint64_t deployment, arena_t *arena,
                          old_store_list_t *stores, problem_t *problem) {
    if (!directory_has(path, "db"))
        return ST_OK;
    identity_t *identity = identity_inspect(path, problem);
    if (!identity && problem->status == ST_BUSY)
        return problem_set(problem, ST_BUSY, "%s is in use; stop its process first", path);
    role_t role = identity ? identity->role : role_of_name(path);
    bool is_foreign = identity && identity->deployment && identity->deployment != deployment;
    identity_close(&identity);
    if (is_foreign)
        return problem_set(problem, ST_REFUSED,
                           "%s belongs to another deployment than the backup; check --salvage",
                           path);
    if (!role || role == ROLE_GATEWAY)
        return problem_set(problem, ST_CORRUPT,
                           "the file `identity` no longer says whose data %s is. Rename it to its "
                           "role: directory, allocator, analytics or shard",
                           path);
    LIST_ADD(arena, *stores) = (old_store_t){role, path};
    return ST_OK;
}

status_t old_stores_find(const char *paths, uint64_t deployment, arena_t *arena,
                         old_store_list_t *stores, problem_t *problem) {
    *stores = (old_store_list_t){0};
    for (slice_t rest = slice_of(paths); rest.len;) {
        slice_t name = slice_cut(&rest, path_exists(rest.ptr) ? '\0' : ',');
        while (name.len > 1 && slice_ends_with(name, SLICE("/")))
            name.len--;
        const char *root = arena_string(arena, name);
        size_t before = stores->count;
        entry_list_t entries;
        TRY(directory_list(arena, root, &entries, problem));
        TRY(add_store(root, deployment, arena, stores, problem));
        for (size_t i = 0, count = stores->count > before ? 0 : entries.count; i < count; i++)
            TRY(add_store(path_join(arena, root, entries.items[i].name), deployment, arena, stores,
                          problem));
        if (stores->count == before)
            return problem_set(problem, ST_NOT_FOUND,
                               "%s holds no database of serve or of a role; check --salvage", root);
    }
    return ST_OK;
}

status_t old_stores_replay(replay_t *replay, replay_mode_t mode, old_store_list_t stores) {
    const restored_t *restored = replay->restored;
    for (const old_store_t *store = stores.items; store < stores.items + stores.count; store++) {
        if (store->role == ROLE_ANALYTICS && mode == REPLAY_REMOVALS)
            continue;
        source_t source = {replay, mode, .role = store->role};
        readable_rows_t rows;
        status_t status =
            readable_rows_collect(store->path, false, restored->arena, &rows, restored->problem);
        if (status == ST_OK)
            status = row_sorter_walk(rows.sorter, FAMILY_RECORDS, NULL, take_record, &source);
        row_sorter_destroy(&rows.sorter);
        TRY(status);
        terminal_print("Read %" PRIu64 " records from %s%s", source.records, store->path,
                       rows.has_all_records ? "." : ", which is damaged:");
        for (size_t i = 0; i < rows.scan.damage.count; i++)
            terminal_print("  - %.*s", SLICE_ARG(rows.scan.damage.items[i]));
    }
    return ST_OK;
}
