/* Who is calling, and whether they may. */
#ifndef GATEWAY_API_AUTH_H
#define GATEWAY_API_AUTH_H

#include "gateway/api/routes.h"

/* Fills in the operation's caller, or refuses. A key needs one of `scopes`. */
status_t auth_admit(api_t *api, access_t access, uint64_t scopes);

/* For a route whose parameters say what it does and hold the key, which needs all of `scopes`. */
status_t auth_admit_for(api_t *api, slice_t secret, uint64_t scopes, slice_t tenant_id);

/* For a request that runs for long: whether its key has not been revoked or replaced since. */
bool auth_still_holds(const api_t *api);

/* Acts in the tenant that the body names, if it does. */
status_t auth_act_in_named_tenant(api_t *api);

/* ST_KEY_REQUIRED, saying what needs one and where keys come from. */
status_t auth_require_key(api_t *api, const char *reason);

/* For public routes, which decide by themselves whom they admit. These check no scope. */
status_t auth_admit_key(api_t *api, slice_t secret);
status_t auth_admit_session(api_t *api, slice_t secret, bool is_ticket, session_t *session);
status_t auth_admit_guest(api_t *api);
bool auth_is_from_another_site(const request_t *request);

#endif
