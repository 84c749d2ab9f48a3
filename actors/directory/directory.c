#include "actors/directory/directory.h"

#include "actors/directory/handlers.h"

static const handler_t handlers[] = {
    {MSG_JOIN, directory_join},
    {MSG_CLUSTER_WATCH, directory_watch_cluster},
    {MSG_CONFIGURE, directory_configure},
};

const actor_t directory_actor = {
    .role = ROLE_DIRECTORY,
    .handlers = handlers,
    .handler_count = COUNT_OF(handlers),
    .tick = directory_keep_cluster,
};
