/* The rules for the fields that a link's owner chooses, which creating, editing and importing
 * share. */
#ifndef GATEWAY_SERVICE_LINKS_CONTENT_H
#define GATEWAY_SERVICE_LINKS_CONTENT_H

#include "gateway/service/abuse/screening.h"
#include "proto/model/links/link_fields.h"

/* Normalises the given fields into the link, and checks the result. */
status_t link_apply_patch(const operation_t *operation, const link_patch_t *patch, link_t *link);
/* Hashing is slow, so it is left until the cheap checks and the rate limits have passed. */
status_t link_apply_password(const operation_t *operation, const link_patch_t *patch, link_t *link);

/* Whether this deployment takes the link: its version can store every field, and screening_check
 * passes. `before` is NULL for a new link. */
status_t link_admit(const operation_t *operation, const behaviour_t *before, const link_t *link,
                    screening_t *screening);

#endif
