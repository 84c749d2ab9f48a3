/* Brings revocations to the links whose shards were down when they were made. Every gateway does.
 */
#ifndef GATEWAY_ABUSE_SETTLER_H
#define GATEWAY_ABUSE_SETTLER_H

#include "gateway/gateway.h"

typedef struct settler settler_t;

settler_t *settler_start(gateway_t *gateway);
void settler_stop(settler_t **self_p);

#endif
