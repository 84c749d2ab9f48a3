/* Brings revocations to the links whose shards were down when they were made. Every gateway does.
 */
#ifndef GATEWAY_JOBS_REVOCATION_RETRY_H
#define GATEWAY_JOBS_REVOCATION_RETRY_H

#include "gateway/service/service.h"

typedef struct revocation_retry revocation_retry_t;

revocation_retry_t *revocation_retry_start(const service_t *service);
void revocation_retry_stop(revocation_retry_t **self_p);

#endif
