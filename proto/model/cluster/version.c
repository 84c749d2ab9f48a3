#include "proto/model/cluster/version.h"

/* The stand-in for an older program replaces this whole file, so nothing else belongs here. */
const uint64_t program_version = DEPLOYMENT_NEWEST;
