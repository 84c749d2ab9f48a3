/* Brings revocations to the links whose shards were down when they were made. Every gateway does.
 */
#ifndef GATEWAY_JOBS_REVOCATION_RETRY_H
#define GATEWAY_JOBS_REVOCATION_RETRY_H

#include "gateway/main/gateway.h"

typedef struct settler settler_t;

settler_t *settler_start(gateway_t *gateway);
void settler_stop(settler_t **self_p);

#endif
