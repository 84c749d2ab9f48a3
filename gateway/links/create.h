/* Making a link: under its alias, under a code derived from its content, or under a generated one.
 */
#ifndef GATEWAY_LINKS_CREATE_H
#define GATEWAY_LINKS_CREATE_H

#include "gateway/links/operation.h"

typedef struct {
    link_t link; /* what was asked for, with a code only if it is an alias; afterwards the result */
    bool dedupe;
    bool existed; /* dedupe found it */
} draft_t;

status_t link_create(const operation_t *operation, draft_t *draft);

#endif
