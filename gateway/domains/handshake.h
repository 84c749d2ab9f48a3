/* Finding out which certificate the TLS proxy offers for a name. Asking makes a proxy that gets
 * certificates on demand get one. */
#ifndef GATEWAY_DOMAINS_HANDSHAKE_H
#define GATEWAY_DOMAINS_HANDSHAKE_H

#include "proto/base/settings.h"
#include "proto/base/worker.h"
#include "proto/model/accounts.h"

/* Connects only to --tls-proxy. CERT_UNKNOWN if that cannot be reached, or `worker` is to stop. */
certificate_t handshake_try(const settings_t *settings, arena_t *arena, slice_t name,
                            const worker_t *worker);

#endif
