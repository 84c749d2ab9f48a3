/* Checking the links that exist already: against the lists and the revoked hosts whenever those
 * change, and with Safe Browsing at intervals. What was finished is noted in the gateway's data
 * directory, so that a restart neither repeats nor forgets a rescan. */
#ifndef GATEWAY_JOBS_RESCANS_H
#define GATEWAY_JOBS_RESCANS_H

#include "gateway/service/service.h"

typedef struct rescans rescans_t;

rescans_t *rescans_start(const service_t *service, const char *directory);
void rescans_stop(rescans_t **self_p);

/* Has that slot checked against the lists again. Any thread may ask. */
void rescans_repeat(rescans_t *self, unsigned slot);

#endif
