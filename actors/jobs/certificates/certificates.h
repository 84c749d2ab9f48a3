/* The job that asks the TLS proxy for each verified domain's certificate, and records the result.
 */
#ifndef ACTORS_JOBS_CERTIFICATES_CERTIFICATES_H
#define ACTORS_JOBS_CERTIFICATES_CERTIFICATES_H

#include "proto/config/settings.h"

status_t certificates_check_settings(const settings_t *settings, arena_t *arena,
                                     problem_t *problem);

#endif
