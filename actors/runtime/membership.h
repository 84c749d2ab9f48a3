/* Keeps a role known to the directory, and tells a shard which slots are its own. */
#ifndef ACTORS_RUNTIME_MEMBERSHIP_H
#define ACTORS_RUNTIME_MEMBERSHIP_H

#include "actors/replica/driver.h"
#include "proto/client/client.h"
#include "storage/core/identity.h"

typedef struct membership membership_t;

/* `endpoint` is what others should connect to; empty for the directory's own. With a `driver`, only
 * the primary speaks for its group. */
membership_t *membership_start(client_t *client, identity_t *identity, const driver_t *driver,
                               const char *endpoint, bool replace_lost);
/* Asks without waiting, so that several can stop at once. Harmless on NULL. */
void membership_ask_to_stop(membership_t *self);
void membership_stop(membership_t **self_p);

/* Whether the directory has admitted it since it started, and it has taken in the slot map. */
bool membership_is_settled(const membership_t *self);
/* Why it can never join, or NULL. The process should then exit. */
const problem_t *membership_failure(const membership_t *self);

#endif
