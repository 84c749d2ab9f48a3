/* Linked in place of proto/model/cluster/version.c, this makes a stand-in for the previous release.
 */
#include "proto/model/cluster/version.h"

const uint64_t program_version = DEPLOYMENT_NEWEST - 1;
