/* The files that hold the deployment's secret and the operator's key. */
#ifndef GATEWAY_CLI_REMOTE_SECRETS_H
#define GATEWAY_CLI_REMOTE_SECRETS_H

#include "proto/config/settings.h"

/* Their names under --data, unless a setting puts them elsewhere. */
#define SECRET_FILE "cluster.secret"
#define ADMIN_KEY_FILE "admin.key"

const char *secret_path(const settings_t *settings, arena_t *arena);
const char *admin_key_path(const settings_t *settings, arena_t *arena);

/* Printable ASCII without spaces. */
bool key_fits_header(slice_t key);

/* Without `may_make`, a missing file gives ST_NOT_FOUND. */
status_t secret_load(const char *path, bool may_make, arena_t *arena, slice_t *secret,
                     problem_t *problem);
status_t admin_key_load(const char *path, bool may_make, arena_t *arena, slice_t *key,
                        problem_t *problem);

#endif
