/* Checks links' destinations and sends each result to the link's shard. It stores nothing and
 * serves no requests, so nothing waits for it. */
#ifndef ACTORS_CHECKER_CHECKER_H
#define ACTORS_CHECKER_CHECKER_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct checker checker_t;

/* NULL for a bad setting. */
checker_t *checker_start(client_t *client, const settings_t *settings, problem_t *problem);
void checker_stop(checker_t **self_p);

#endif
