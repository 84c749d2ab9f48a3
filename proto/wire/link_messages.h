/* Bodies of the messages that shards answer. */
#ifndef PROTO_WIRE_LINK_MESSAGES_H
#define PROTO_WIRE_LINK_MESSAGES_H

#include "proto/model/link.h"
#include "proto/wire/envelope.h"

/* clang-format off */
/* A link on behalf of a tenant, to whom other tenants' links do not exist. */
#define LINK_REQUEST_FIELDS(F, R) \
    F(R, 1, link_name, name) \
    F(R, 2, text, tenant_id) /* empty for the operator */
RECORD(link_request, LINK_REQUEST_FIELDS);

/* Waits for changes after a position. */
#define CHANGES_REQUEST_FIELDS(F, R) \
    F(R, 1, position, after)
RECORD(changes_request, CHANGES_REQUEST_FIELDS);

#define LINK_CHANGE_FIELDS(F, R) \
    F(R, 1, u64, index) \
    F(R, 2, link_name, name)
RECORD(link_change, LINK_CHANGE_FIELDS);
LIST(link_change);

#define LINK_CHANGES_FIELDS(F, R) \
    F(R, 1, position, through) /* the next request's `after` */ \
    F(R, 2, link_change_list, changes) \
    F(R, 3, flag, missed)      /* the log does not reach back: anything may have changed */ \
    F(R, 4, flag, more)
RECORD(link_changes, LINK_CHANGES_FIELDS);
/* clang-format on */

#endif
