/* Who is calling, and whether they may. */
#ifndef GATEWAY_API_AUTH_H
#define GATEWAY_API_AUTH_H

#include "gateway/api/routes.h"

/* Fills in the operation's caller, or refuses. */
status_t auth_admit(api_t *api, access_t access);

/* Makes the operator act in that tenant, unless it is empty. */
status_t auth_act_in(api_t *api, slice_t tenant_id);

/* ST_KEY_REQUIRED, saying what needs one and where keys come from. */
status_t auth_require_key(api_t *api, const char *reason);

#endif
