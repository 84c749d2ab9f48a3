/* Keeps a client's knowledge of the groups current: twice a second, and at once when it has trouble
 * with one. While etcd is down the client goes by what it last knew. */
#ifndef PROTO_CLIENT_ETCD_WATCH_H
#define PROTO_CLIENT_ETCD_WATCH_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct watch watch_t;

watch_t *watch_start(client_t *client, const settings_t *settings);
void watch_stop(watch_t **self_p);

#endif
