/* The thread through which a replica deals with etcd, so that no write waits for that. */
#ifndef ACTORS_REPLICA_ETCD_WRITER_H
#define ACTORS_REPLICA_ETCD_WRITER_H

#include "proto/config/settings.h"
#include "proto/model/cluster/roster.h"

typedef struct registrar registrar_t;

/* `group` must outlive it. */
registrar_t *registrar_start(const settings_t *settings, role_t role, const char *group);
void registrar_stop(registrar_t **self_p);

/* Tries once, unless a later proposal takes its place first. */
void registrar_propose(registrar_t *self, const roster_t *known, const roster_t *wanted);

/* Readable when there is news. */
int registrar_descriptor(const registrar_t *self);
/* The roster as it was last read, unless that has been taken already. */
bool registrar_take_news(registrar_t *self, arena_t *arena, roster_t *roster);
bool registrar_sees_etcd(const registrar_t *self);

#endif
