/* Checking the links that exist already: against the lists and the revoked hosts whenever those
 * change, and with Safe Browsing at intervals. What was finished is noted in the gateway's data
 * directory, so that a restart neither repeats nor forgets a rescan. */
#ifndef ACTORS_JOBS_ABUSE_RESCANS_H
#define ACTORS_JOBS_ABUSE_RESCANS_H

#include "proto/screening/screener.h"

typedef struct rescans rescans_t;

rescans_t *rescans_start(screener_t *screener, metrics_t *metrics, const char *directory);
void rescans_stop(rescans_t **self_p);

#endif
