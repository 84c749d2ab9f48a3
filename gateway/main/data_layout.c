#include "gateway/main/data_layout.h"

#include <libgen.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "storage/core/identity.h"

static bool is_named(text_list_t names, const char *path) {
    for (size_t i = 0; i < names.count; i++)
        if (slice_is(names.items[i], strrchr(path, '/') + 1))
            return true;
    return false;
}

/* With --bind, a subdirectory may have been moved away to run as a process of its own. */
static status_t check_none_missing(const settings_t *settings, const char *directory,
                                   arena_t *arena, problem_t *problem) {
    cluster_t cluster = layout_read_cluster(directory, arena);
    text_list_t missing = layout_list_missing(settings->data, &cluster, arena);
    if (missing.count && !settings->bind[0] && !settings->etcd[0])
        return problem_set(problem, ST_CORRUPT, "%s", missing.items[0].ptr);
    for (size_t i = 0; i < missing.count; i++)
        log_error("serve", "unless it is to join as a process of its own: %s",
                  missing.items[i].ptr);
    return ST_OK;
}

static status_t find_serve_layout(const settings_t *settings, text_list_t replicated,
                                  arena_t *arena, layout_t *layout, problem_t *problem) {
    const char *root = settings->data;
    if (identity_exists(root))
        return problem_set(problem, ST_STORAGE,
                           "%s belongs to a single role (see its file `identity`), not to serve. "
                           "Give serve its own --data",
                           root);
    const char *directory = path_join(arena, root, role_name(ROLE_DIRECTORY));
    LIST_ADD(arena, *layout) = (placement_t){ROLE_DIRECTORY, directory};
    if (!layout->is_first_start)
        TRY(check_none_missing(settings, directory, arena, problem));

    int shards = 0;
    for (int i = -2; i < LAYOUT_MAX_SHARDS; i++) {
        role_t role = i == -2 ? ROLE_ALLOCATOR : i == -1 ? ROLE_ANALYTICS : ROLE_SHARD;
        const char *path = role == ROLE_SHARD ? arena_printf(arena, "%s/shard-%d", root, i + 1).ptr
                                              : path_join(arena, root, role_name(role));
        if (layout->is_first_start && identity_exists(path))
            return problem_set(
                problem, ST_STORAGE,
                "%s holds data, but %s is missing or empty, or has lost its file `identity`. "
                "Restore it from a backup, or run `shortwire repair --data DIR`",
                path, directory);
        /* A new one is made when it is claimed. That is before the directory has an identity, so a
         * crash cannot leave a deployment without it, and after the process's limits are checked,
         * so a refused start can be repeated with fewer shards. */
        bool is_new = layout->is_first_start &&
                      (replicated.count ? is_named(replicated, path) : i < settings->shards);
        if (is_new || path_exists(path)) {
            LIST_ADD(arena, *layout) = (placement_t){role, path};
            shards += role == ROLE_SHARD;
        } else if (role != ROLE_SHARD) {
            log_warning("serve", "%s is missing, so the %s must run as a process of its own", path,
                        role_name(role));
        }
    }
    if (settings->shards > 1 && settings->shards != shards)
        log_warning("serve", "--shards counts only at the first start; running the %d in %s",
                    shards, root);
    LIST_ADD(arena, *layout) =
        (placement_t){ROLE_GATEWAY, path_join(arena, root, role_name(ROLE_GATEWAY))};
    return ST_OK;
}

status_t layout_check_not_restoring(const char *data, arena_t *arena, problem_t *problem) {
    const char *path = data;
    for (int depth = 0; depth < 3; depth++) {
        if (directory_has(path, LAYOUT_UNFINISHED_RESTORE))
            return problem_set(problem, ST_STORAGE,
                               "a restore into %s is under way, or was interrupted. If so, empty "
                               "that directory and restore again",
                               path);
        path = dirname((char *)arena_string(arena, slice_of(path)));
    }
    return ST_OK;
}

bool layout_is_first_start(unsigned roles, const settings_t *settings, arena_t *arena) {
    const char *data = settings->data;
    return (roles & FOR_DIRECTORY) &&
           !identity_exists(roles == FOR_ALL ? path_join(arena, data, role_name(ROLE_DIRECTORY))
                                             : data);
}

status_t layout_find(unsigned roles, const settings_t *settings, text_list_t replicated,
                     arena_t *arena, layout_t *layout, problem_t *problem) {
    *layout = (layout_t){.is_first_start = layout_is_first_start(roles, settings, arena)};
    if (!settings->data[0])
        return problem_set(problem, ST_BAD_REQUEST, "--data must name a directory");
    TRY(layout_check_not_restoring(settings->data, arena, problem));
    if (roles == FOR_ALL)
        return find_serve_layout(settings, replicated, arena, layout, problem);
    LIST_ADD(arena, *layout) = (placement_t){(role_t)__builtin_ctz(roles), settings->data};
    return ST_OK;
}
