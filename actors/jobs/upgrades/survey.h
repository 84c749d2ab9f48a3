/* What the answers of a deployment's processes mean for its version. Touches no socket or clock.
 *
 * The version rises in two steps. Once every process runs a newer program, the minimum rises: older
 * programs are refused, and each process stores that as its data directory's format. Once every
 * actor has done so, none can be started on an older program again, and the version itself rises.
 */
#ifndef ACTORS_JOBS_UPGRADES_SURVEY_H
#define ACTORS_JOBS_UPGRADES_SURVEY_H

#include "proto/wire/cluster_messages.h"

typedef struct {
    arena_t *arena;
    const cluster_t *cluster;
    bool is_exposed; /* other processes can connect, so there may be gateways elsewhere */
    upgrade_t own;   /* of this region */
    uint64_t supported_elsewhere, adopted_elsewhere;
} survey_t;

survey_t survey_begin(arena_t *arena, const cluster_t *cluster, bool is_exposed);
/* `program` is 0 if it did not answer, and `status` is NULL unless it gave one. */
void survey_add_actor(survey_t *self, const char *name, uint64_t program,
                      const version_status_t *status);
/* After the actors. `there` is that region's record, with the `program` of its directory. */
void survey_add_region(survey_t *self, uint64_t number, uint64_t program, const cluster_t *there);
version_report_t survey_conclude(const survey_t *self);

#endif
