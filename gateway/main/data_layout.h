/* Which roles a process runs, and in which directories. */
#ifndef GATEWAY_MAIN_DATA_LAYOUT_H
#define GATEWAY_MAIN_DATA_LAYOUT_H

#include "proto/config/settings.h"
#include "proto/model/cluster/cluster.h"

enum { LAYOUT_MAX_SHARDS = 64 };

typedef struct {
    role_t role;
    const char *path;
} placement_t;

typedef struct {
    placement_t *items; /* the directory role first, and the gateway last */
    size_t count;
    bool is_first_start;
} layout_t;

/* A restore works in a subdirectory of this name, and removes it last. */
#define LAYOUT_UNFINISHED_RESTORE "unfinished-restore"

/* Refuses a directory that has one, is beside one or is inside one. */
status_t layout_check_not_restoring(const char *data, arena_t *arena, problem_t *problem);

/* Whether this process has the directory role, and no data for it. */
bool layout_is_first_start(unsigned roles, const settings_t *settings, arena_t *arena);

/* A role command has its --data. serve makes a subdirectory for each role at its first start, and
 * from then on runs those that it finds, so one can be moved away and given to a role command.
 * A new replica makes only those that `replicated` names; for any other, that is empty. */
status_t layout_find(unsigned roles, const settings_t *settings, text_list_t replicated,
                     arena_t *arena, layout_t *layout, problem_t *problem);

/* The roles' directories at or directly under `root`, the directory role's first. */
status_t layout_list_stopped(const char *root, arena_t *arena, text_list_t *paths,
                             problem_t *problem);
/* The subdirectories that serve's `root` should have and does not, each with its remedy. */
text_list_t layout_list_missing(const char *root, const cluster_t *cluster, arena_t *arena);
/* From the data of a stopped directory role; zeroed if it cannot be read. */
cluster_t layout_read_cluster(const char *directory, arena_t *arena);

#endif
