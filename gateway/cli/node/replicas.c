#include "gateway/cli/node/replicas.h"

#include <limits.h>
#include <unistd.h>

#include "proto/etcd/rosters.h"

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

const char *replicas_group_of(unsigned roles, const settings_t *settings, role_t role,
                              const char *path, arena_t *arena) {
    if (!settings->etcd[0] || role == ROLE_GATEWAY)
        return "";
    const char *group =
        settings->group[0] || !(roles & FOR_DIRECTORY) ? settings->group : USUAL_GROUP;
    return roles == FOR_ALL && role == ROLE_SHARD
               ? arena_printf(arena, "%s%s", group, strrchr(path, '-')).ptr
               : group;
}

slice_t replicas_zone(const settings_t *settings, arena_t *arena) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    slice_t zone = slice_of(settings->zone[0] ? settings->zone : host);
    return arena_copy(arena, group_name_is_valid(zone) ? zone : SLICE(""));
}

static status_t survey(unsigned roles, const char *group, roster_list_t rosters, bool *is_joining,
                       int64_t *shards, problem_t *problem) {
    uint64_t most = 0, number = 0;
    for (const roster_t *roster = rosters.items; roster < rosters.items + rosters.count; roster++) {
        slice_t name = roster->group;
        if (roster->role == ROLE_DIRECTORY && !slice_is(name, group))
            return problem_set(problem, ST_BAD_REQUEST,
                               "this deployment's directory is the group %.*s. Give that as "
                               "--group, or give another deployment another --etcd-prefix",
                               SLICE_ARG(name));
        *is_joining |= roster->role == ROLE_DIRECTORY;
        if (roster->role == ROLE_SHARD && slice_starts_with(name, slice_of(group)) &&
            slice_starts_with(slice_skip(name, strlen(group)), SLICE("-")) &&
            slice_to_u64(slice_skip(name, strlen(group) + 1), &number) && number > most)
            most = number;
    }
    if (*is_joining && roles == FOR_ALL)
        *shards = (int64_t)most;
    return ST_OK;
}

status_t replicas_look_around(unsigned roles, const settings_t *settings, bool *is_joining,
                              int64_t *shards, problem_t *problem) {
    arena_t arena = {0};
    etcd_t *etcd = etcd_new(settings);
    roster_list_t rosters;
    status_t status = rosters_list(etcd, &arena, &rosters, problem);
    if (status == ST_OK)
        status = survey(roles, replicas_group_of(roles, settings, ROLE_DIRECTORY, "", &arena),
                        rosters, is_joining, shards, problem);
    etcd_destroy(&etcd);
    arena_free(&arena);
    return status;
}
