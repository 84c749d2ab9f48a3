/* What the files of the directory share. */
#ifndef ACTORS_DIRECTORY_HANDLERS_H
#define ACTORS_DIRECTORY_HANDLERS_H

#include "actors/shell/actor.h"

/* members.c */
handler_fn directory_join;
handler_fn directory_watch_cluster;
handler_fn directory_configure;
handler_fn directory_keep_cluster;

#endif
