/* Reading every member's change log at once, for a continuous backup. */
#ifndef GATEWAY_SERVICE_BACKUPS_CHANGES_H
#define GATEWAY_SERVICE_BACKUPS_CHANGES_H

#include "gateway/service/operation.h"

/* A member that does not answer fails only its own page. */
status_t changes_read_round(const operation_t *operation, const changes_poll_t *poll,
                            changes_round_t *round);

#endif
