/* A write that another region carried out comes back here through that region's log. These wait a
 * moment for that, so that whoever made it sees it next time. */
#ifndef GATEWAY_SERVICE_AWAIT_REPLICATION_H
#define GATEWAY_SERVICE_AWAIT_REPLICATION_H

#include "gateway/service/operation.h"

void await_replicated_link(const operation_t *operation, const link_name_t *name,
                           const exchange_t *forwarded);
void await_replicated_accounts(const operation_t *operation, const exchange_t *forwarded);

#endif
