/* The roles that a process can play. The numbers are stored and sent. */
#ifndef PROTO_CONFIG_ROLE_H
#define PROTO_CONFIG_ROLE_H

#include "proto/base/slice.h"

typedef enum {
    ROLE_DIRECTORY = 1,
    ROLE_SHARD = 2,
    ROLE_ALLOCATOR = 3,
    ROLE_ANALYTICS = 4,
    ROLE_GATEWAY = 5,
    ROLE_LIMIT
} role_t;

/* Sets of roles. */
enum {
    FOR_DIRECTORY = 1 << ROLE_DIRECTORY,
    FOR_SHARD = 1 << ROLE_SHARD,
    FOR_ALLOCATOR = 1 << ROLE_ALLOCATOR,
    FOR_ANALYTICS = 1 << ROLE_ANALYTICS,
    FOR_GATEWAY = 1 << ROLE_GATEWAY,
    FOR_ACTORS = FOR_DIRECTORY | FOR_SHARD | FOR_ALLOCATOR | FOR_ANALYTICS,
    FOR_ALL = FOR_ACTORS | FOR_GATEWAY,
};

static inline const char *role_name(uint64_t role) {
    static const char *const names[ROLE_LIMIT] = {"unknown",   "directory", "shard",
                                                  "allocator", "analytics", "gateway"};
    return names[role < ROLE_LIMIT ? role : 0];
}

/* 0 if no role has that name. */
static inline role_t role_named(slice_t name) {
    role_t role = ROLE_GATEWAY;
    while (role && !slice_is(name, role_name(role)))
        role--;
    return role;
}

#endif
