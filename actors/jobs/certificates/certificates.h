/* Keeps each verified domain's record of its certificate true, by looking at the TLS proxy. */
#ifndef ACTORS_JOBS_CERTIFICATES_CERTIFICATES_H
#define ACTORS_JOBS_CERTIFICATES_CERTIFICATES_H

#include "proto/screening/screener.h"

typedef struct certificates certificates_t;

status_t certificates_check_settings(const settings_t *settings, arena_t *arena,
                                     problem_t *problem);

/* NULL without --tls-proxy. */
certificates_t *certificates_start(screener_t *screener, metrics_t *metrics);
void certificates_stop(certificates_t **self_p);

#endif
