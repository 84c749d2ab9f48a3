/* The gateway: HTTP in, messages to the actors out. It owns no data but its spool of clicks. */
#ifndef GATEWAY_MAIN_GATEWAY_H
#define GATEWAY_MAIN_GATEWAY_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

typedef struct gateway gateway_t;

/* Checks the gateway's settings without starting anything, and gives the base URL that they imply:
 * --base-url without a final slash, else http://localhost:PORT. */
status_t gateway_check_settings(const settings_t *settings, arena_t *arena, slice_t *base_url,
                                problem_t *problem);

/* `directory` is its own, locked, data directory. NULL on failure. */
gateway_t *gateway_start(client_t *client, const settings_t *settings, const char *directory,
                         problem_t *problem);
/* Drains: finishes the requests under way and hands over its clicks. */
void gateway_stop(gateway_t **self_p);

/* True from when it can first shorten and redirect until it drains. */
bool gateway_is_ready(gateway_t *self);
/* It is not ready before this, so that a command which follows a 200 from /readyz finds it. */
void gateway_note_published(gateway_t *self);

#endif
