/* A deployment's version says which stored fields all of its processes understand. A program's
 * version is the highest deployment version that it can run. */
#ifndef PROTO_MODEL_CLUSTER_VERSION_H
#define PROTO_MODEL_CLUSTER_VERSION_H

#include <stdint.h>

enum {
    DEPLOYMENT_V1 = 1, /* release 0.1.0 */
    DEPLOYMENT_V2 = 2, /* release 0.2.0 */
    DEPLOYMENT_NEWEST = DEPLOYMENT_V2,
};

/* DEPLOYMENT_NEWEST. It is a variable so that the tests can link a stand-in for an older program.
 */
extern const uint64_t program_version;

/* Reads a version that was sent or stored. Release 0.1.0 wrote none, which arrives as 0. */
static inline uint64_t version_or_first(uint64_t version) {
    return version ? version : DEPLOYMENT_V1;
}

#endif
