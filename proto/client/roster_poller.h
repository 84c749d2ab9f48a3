/* How a client without etcd follows failovers: it asks the replicas for their rosters. */
#ifndef PROTO_CLIENT_ROSTER_POLLER_H
#define PROTO_CLIENT_ROSTER_POLLER_H

#include "proto/client/client.h"

typedef struct scout scout_t;

/* It asks nothing until it is alerted. */
void scout_start(scout_t **self_p, client_t *client);
void scout_stop(scout_t **self_p);

/* Says that the deployment has replicas. For any thread; harmless on NULL. */
void scout_alert(scout_t *self);

#endif
