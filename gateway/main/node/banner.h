/* What serve prints once it is ready. */
#ifndef GATEWAY_MAIN_NODE_BANNER_H
#define GATEWAY_MAIN_NODE_BANNER_H

#include "proto/client/client.h"
#include "proto/config/settings.h"

/* The address, and a curl line that can be pasted any number of times. It never shows the key. */
void banner_print(const settings_t *settings, slice_t base_url, client_t *client);

#endif
