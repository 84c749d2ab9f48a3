/* Brings revocations to the links whose shards were down when they were made. Every gateway does.
 */
#ifndef ACTORS_JOBS_ABUSE_REVOCATION_RETRY_H
#define ACTORS_JOBS_ABUSE_REVOCATION_RETRY_H

#include "proto/screening/screener.h"

typedef struct revocation_retry revocation_retry_t;

revocation_retry_t *revocation_retry_start(screener_t *screener, metrics_t *metrics);
void revocation_retry_stop(revocation_retry_t **self_p);

#endif
