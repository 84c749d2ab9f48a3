/* Finding out which certificate the TLS proxy offers for a name. Asking makes a proxy that gets
 * certificates on demand get one. */
#ifndef ACTORS_JOBS_CERTIFICATES_HANDSHAKE_H
#define ACTORS_JOBS_CERTIFICATES_HANDSHAKE_H

#include "proto/base/thread.h"
#include "proto/config/settings.h"
#include "proto/model/accounts/accounts.h"

/* Connects only to --tls-proxy. CERT_UNKNOWN if that cannot be reached, or `thread` is to stop. */
certificate_t handshake_try(const settings_t *settings, arena_t *arena, slice_t name,
                            const thread_t *thread);

#endif
