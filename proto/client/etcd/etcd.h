/* A client of etcd's JSON gateway, for one thread. It tries the addresses in turn. With
 * --etcd-user it gets a token whenever etcd asks for one. */
#ifndef PROTO_CLIENT_ETCD_ETCD_H
#define PROTO_CLIENT_ETCD_ETCD_H

#include "proto/config/settings.h"
#include "proto/model/cluster/endpoint.h"

typedef struct etcd etcd_t;

/* Also gives the first address's host. */
status_t etcd_check_settings(const settings_t *settings, endpoint_t *first, problem_t *problem);

/* For settings that have been checked. Keys are relative to --etcd-prefix. */
etcd_t *etcd_new(const settings_t *settings);
void etcd_destroy(etcd_t **self_p);

typedef struct {
    slice_t value;
    slice_t revision; /* of its last change, in decimal */
} etcd_entry_t;

typedef struct {
    etcd_entry_t *items;
    size_t count;
} etcd_entry_list_t;

/* That key, or all that start with it, as a quorum has them now. */
status_t etcd_read(etcd_t *self, arena_t *arena, slice_t key, bool is_prefix,
                   etcd_entry_list_t *entries, problem_t *problem);

/* ST_CHANGED unless the key is still at that revision; "0" means absent. After another failure the
 * write may yet happen. */
status_t etcd_swap(etcd_t *self, arena_t *arena, slice_t key, slice_t revision, slice_t value,
                   problem_t *problem);

#endif
