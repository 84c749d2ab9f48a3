/* What a stopped data directory holds, and what it lacks. */
#include <inttypes.h>

#include "gateway/main/data_layout.h"
#include "proto/base/file.h"
#include "storage/core/sync_marker.h"
#include "storage/core/view.h"
#include "storage/directory/kinds.h"

static bool holds_a_role(arena_t *arena, const char *root, const char *path) {
    bool has_marker_copy =
        path != root && path_exists(path) && path_exists(marker_copy_path(arena, root, path));
    return has_marker_copy || identity_exists(path) || path_exists(path_join(arena, path, "db"));
}

status_t layout_list_stopped(const char *root, arena_t *arena, text_list_t *paths,
                             problem_t *problem) {
    *paths = (text_list_t){0};
    TRY(layout_check_not_restoring(root, arena, problem));
    if (holds_a_role(arena, root, root)) {
        LIST_ADD(arena, *paths) = slice_of(root);
        return ST_OK;
    }
    entry_list_t entries;
    TRY(directory_list(arena, root, &entries, problem));
    const char *directory = path_join(arena, root, role_name(ROLE_DIRECTORY));
    if (holds_a_role(arena, root, directory))
        LIST_ADD(arena, *paths) = slice_of(directory);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = path_join(arena, root, entries.items[i].name);
        if (strcmp(path, directory) != 0 && holds_a_role(arena, root, path))
            LIST_ADD(arena, *paths) = slice_of(path);
    }
    return paths->count
               ? ST_OK
               : problem_set(problem, ST_NOT_FOUND,
                             "%s is neither a data directory nor one of backups; check --data",
                             root);
}

/* The subdirectory whose marker names that shard, or else the first number that is free. */
static const char *path_of_shard(const char *root, uint64_t member, arena_t *arena) {
    const char *first_free = NULL;
    for (int number = 1; number <= LAYOUT_MAX_SHARDS; number++) {
        const char *path = arena_printf(arena, "%s/shard-%d", root, number).ptr;
        marker_t copy;
        marker_load(marker_copy_path(arena, root, path), &copy, &(problem_t){0});
        if (copy.member == member)
            return path;
        if (!first_free && !identity_exists(path))
            first_free = path;
    }
    return first_free ? first_free : root;
}

/* A directory whose identity cannot be read may be any member's, and is reported for that. */
static bool may_be_there(const char *root, uint64_t member, arena_t *arena) {
    text_list_t paths;
    problem_t unused;
    bool is_there = layout_list_stopped(root, arena, &paths, &unused) != ST_OK;
    for (size_t i = 0; !is_there && i < paths.count; i++) {
        identity_t *identity = identity_inspect(paths.items[i].ptr, &unused);
        is_there = identity ? identity->member == member
                            : unused.status != ST_NOT_FOUND ||
                                  path_exists(path_join(arena, paths.items[i].ptr, "db"));
        identity_close(&identity);
    }
    return is_there;
}

static void note_if_missing(const char *root, const cluster_t *cluster, const member_t *member,
                            arena_t *arena, text_list_t *missing) {
    slot_set_t slots = cluster_slots_of(cluster, member->id);
    const char *path = path_join(arena, root, role_name((role_t)member->role));
    if (member->role != ROLE_SHARD && !path_exists(path))
        LIST_ADD(arena, *missing) = arena_printf(
            arena,
            "%s is missing. Bring it back or restore a backup. To give its data up, make it as an "
            "empty directory and start once with --replace-lost on",
            path);
    if (slot_set_count(&slots) && !may_be_there(root, member->id, arena))
        LIST_ADD(arena, *missing) = arena_printf(
            arena,
            "%s is missing, or this is not its data: the shard %016" PRIx64 " owns %u slots. Bring "
            "it back or restore a backup. To give its links up, make it as an empty directory and "
            "run `shortwire repair --data DIR`",
            path_of_shard(root, member->id, arena), member->id, slot_set_count(&slots));
}

text_list_t layout_list_missing(const char *root, const cluster_t *cluster, arena_t *arena) {
    text_list_t missing = {0};
    const char *directory = path_join(arena, root, role_name(ROLE_DIRECTORY));
    if (!path_exists(directory) && path_exists(marker_copy_path(arena, root, directory)))
        LIST_ADD(arena, missing) = arena_printf(
            arena,
            "%s is missing. Bring it back or restore a backup. To give up its tenants, keys and "
            "revocations, make it as an empty directory and run `shortwire repair --data DIR`",
            directory);
    /* A member without an endpoint last ran in the same process as the directory. */
    for (size_t i = 0; path_exists(directory) && i < cluster->members.count; i++) {
        const member_t *member = &cluster->members.items[i];
        if (!member->endpoint.len && member->role > ROLE_DIRECTORY && member->role < ROLE_LIMIT)
            note_if_missing(root, cluster, member, arena, &missing);
    }
    return missing;
}

cluster_t layout_read_cluster(const char *directory, arena_t *arena) {
    problem_t unused;
    view_t view = {.arena = arena, .problem = &unused};
    view.store = store_open_to_read(directory, &(store_options_t){.cache_mb = 1}, &unused);
    cluster_t cluster;
    if (!view.store || VIEW_LOAD(&view, FAMILY_RECORDS, CLUSTER_KEY, cluster, &cluster) != ST_OK)
        cluster = (cluster_t){0};
    store_close(&view.store);
    return cluster;
}
