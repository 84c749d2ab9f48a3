/* How a client without etcd follows failovers: it asks the replicas for their rosters. */
#ifndef PROTO_CLIENT_ROSTER_POLLER_H
#define PROTO_CLIENT_ROSTER_POLLER_H

#include "proto/client/client.h"

typedef struct roster_poller roster_poller_t;

/* It stays idle until roster_poller_alert is called. */
void roster_poller_start(roster_poller_t **self_p, client_t *client);
void roster_poller_stop(roster_poller_t **self_p);

/* Says that the deployment has replicas. For any thread; harmless on NULL. */
void roster_poller_alert(roster_poller_t *self);

#endif
