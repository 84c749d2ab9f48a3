/* The process's limit on open files, which also counts sockets. */
#ifndef PROTO_BASE_DESCRIPTORS_H
#define PROTO_BASE_DESCRIPTORS_H

#include "proto/base/status.h"

/* Raises the soft limit to the hard one, and returns it. */
uint64_t descriptors_raise_limit(void);

/* For when a descriptor could not be opened: gives ST_UNAVAILABLE, naming the limit. */
status_t descriptors_exhausted(problem_t *problem);
/* Logs the same, once a minute at most. */
void descriptors_log_exhausted(void);

#define DESCRIPTORS_REMEDY                                                                         \
    "Raise it with ulimit -n, LimitNOFILE= in a systemd unit, or a container's --ulimit nofile"

#endif
