/* A link as it would be if a draft were saved, for trying visitors on. Nothing is stored or spent.
 */
#ifndef GATEWAY_SERVICE_LINKS_TRIAL_H
#define GATEWAY_SERVICE_LINKS_TRIAL_H

#include "gateway/service/links/links.h"

typedef struct {
    slice_t domain, code; /* as typed; without a code, the link is a new one */
    link_patch_t patch;
} trial_request_t;

typedef struct {
    counted_link_t counted; /* never to be stored: its password is not hashed */
    behaviour_t saved;      /* zeroed for a new link */
    bool is_screened;       /* the caller may be told whether it is blocked */
    bool is_blocked;        /* screening would refuse to save it */
} trial_t;

status_t trial_prepare(const operation_t *operation, const trial_request_t *request,
                       trial_t *trial);

#endif
