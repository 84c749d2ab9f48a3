/* The thread on which a replica reads and swaps its roster in etcd, so that no write waits for
 * etcd. */
#ifndef ACTORS_REPLICA_ETCD_WRITER_H
#define ACTORS_REPLICA_ETCD_WRITER_H

#include "proto/config/settings.h"
#include "proto/model/cluster/roster.h"

typedef struct etcd_writer etcd_writer_t;

/* `group` must outlive it. */
etcd_writer_t *etcd_writer_start(const settings_t *settings, role_t role, const char *group);
void etcd_writer_stop(etcd_writer_t **self_p);

/* Tries once, unless a later proposal takes its place first. */
void etcd_writer_propose(etcd_writer_t *self, const roster_t *known, const roster_t *wanted);

/* Readable when there is news. */
int etcd_writer_descriptor(const etcd_writer_t *self);
/* The roster as it was last read, unless that has been taken already. */
bool etcd_writer_take_news(etcd_writer_t *self, arena_t *arena, roster_t *roster);
bool etcd_writer_sees_etcd(const etcd_writer_t *self);

#endif
