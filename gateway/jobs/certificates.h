/* Keeps each verified domain's record of its certificate true, by looking at the TLS proxy. */
#ifndef GATEWAY_JOBS_CERTIFICATES_H
#define GATEWAY_JOBS_CERTIFICATES_H

#include "gateway/service/service.h"

typedef struct certificates certificates_t;

status_t certificates_check_settings(const settings_t *settings, arena_t *arena,
                                     problem_t *problem);

/* NULL without --tls-proxy. */
certificates_t *certificates_start(const service_t *service);
void certificates_stop(certificates_t **self_p);

#endif
