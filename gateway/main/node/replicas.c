#include "gateway/main/node/replicas.h"

#include <limits.h>
#include <unistd.h>

#include "proto/client/etcd/rosters.h"

#define USUAL_GROUP "main"

enum { SHARD_SUFFIX_BYTES = 3 };

status_t replicas_check_settings(const settings_t *settings, problem_t *problem) {
    slice_t group = slice_of(settings->group), zone = slice_of(settings->zone);
    if (!settings->etcd[0] && (group.len || settings->recover_epoch))
        return problem_set(problem, ST_BAD_REQUEST, "%s needs --etcd",
                           group.len ? "--group" : "--recover-epoch");
    if ((group.len && !group_name_is_valid(group)) ||
        group.len > GROUP_NAME_MAX_BYTES - SHARD_SUFFIX_BYTES ||
        (zone.len && !group_name_is_valid(zone)))
        return problem_set(
            problem, ST_BAD_REQUEST,
            "--group and --zone take up to %d letters, digits, dots, hyphens and underscores",
            GROUP_NAME_MAX_BYTES - SHARD_SUFFIX_BYTES);
    return ST_OK;
}

const char *replicas_group_of(node_t *node, role_t role, const char *path) {
    const settings_t *settings = node->settings;
    if (!settings->etcd[0] || role == ROLE_GATEWAY)
        return "";
    const char *group =
        settings->group[0] || !(node->roles & FOR_DIRECTORY) ? settings->group : USUAL_GROUP;
    return node->roles == FOR_ALL && role == ROLE_SHARD
               ? arena_printf(&node->arena, "%s%s", group, strrchr(path, '-')).ptr
               : group;
}

slice_t replicas_zone(const settings_t *settings, arena_t *arena) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    slice_t zone = slice_of(settings->zone[0] ? settings->zone : host);
    return arena_copy(arena, group_name_is_valid(zone) ? zone : SLICE(""));
}

status_t replicas_find_groups(node_t *node, etcd_t *etcd, arena_t *scratch, void *replicated) {
    roster_list_t rosters;
    TRY(rosters_list(etcd, scratch, &rosters, node->problem));
    arena_t *arena = &node->arena;
    const char *group = replicas_group_of(node, ROLE_DIRECTORY, "");
    slice_t shard_prefix = arena_printf(scratch, "%s-", group);
    text_list_t names = {0};
    bool has_directory = false;
    for (const roster_t *roster = rosters.items; roster < rosters.items + rosters.count; roster++) {
        slice_t name = roster->group;
        if (roster->role == ROLE_DIRECTORY && !slice_is(name, group))
            return problem_set(node->problem, ST_BAD_REQUEST,
                               "this deployment's directory is the group %.*s. Give that as "
                               "--group, or give another deployment another --etcd-prefix",
                               SLICE_ARG(name));
        has_directory |= roster->role == ROLE_DIRECTORY;
        if (roster->role != ROLE_SHARD && slice_is(name, group))
            LIST_ADD(arena, names) = slice_of(role_name(roster->role));
        else if (roster->role == ROLE_SHARD && slice_starts_with(name, shard_prefix))
            LIST_ADD(arena, names) =
                arena_printf(arena, "shard-%.*s", SLICE_ARG(slice_skip(name, shard_prefix.len)));
    }
    *(text_list_t *)replicated = has_directory ? names : (text_list_t){0};
    return ST_OK;
}
