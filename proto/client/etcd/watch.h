/* Reads the rosters from etcd for a client: twice a second, and at once when a primary fails. While
 * etcd is down, the client uses the last rosters that it got. */
#ifndef PROTO_CLIENT_ETCD_WATCH_H
#define PROTO_CLIENT_ETCD_WATCH_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct etcd_watch etcd_watch_t;

etcd_watch_t *etcd_watch_start(client_t *client, const settings_t *settings);
void etcd_watch_stop(etcd_watch_t **self_p);

#endif
