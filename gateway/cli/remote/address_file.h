/* The file `address` in a gateway's data directory, which tells commands where it listens. The
 * gateway keeps it locked, so one that a crash left behind leads nobody to a port that another
 * program may have taken since. */
#ifndef GATEWAY_CLI_REMOTE_ADDRESS_FILE_H
#define GATEWAY_CLI_REMOTE_ADDRESS_FILE_H

#include "proto/base/arena.h"

typedef struct address_file address_file_t;

/* Logs a failure and returns NULL: a full disk must not keep a gateway from redirecting. */
address_file_t *address_file_write(const char *directory, const char *listen);
void address_file_remove(address_file_t **self_p);

/* The URL of the serve or gateway that runs with this --data, or NULL. */
const char *address_file_read(arena_t *arena, const char *data);

#endif
