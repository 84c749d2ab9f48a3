#include "gateway/service/await_replication.h"

enum { TIMEOUT_MS = 500, PAUSE_MS = 5 };

static bool pause_for(const exchange_t *forwarded) {
    if (clock_steady_ms() + PAUSE_MS > forwarded->returned_at_ms + TIMEOUT_MS)
        return false;
    clock_sleep_ms(PAUSE_MS);
    return true;
}

static bool shows(const link_t *link, const exchange_t *forwarded) {
    if (link->behaviour.state == LINK_DELETED || forwarded->type == MSG_LINK_CREATE)
        return true;
    return forwarded->type == MSG_LINK_UPDATE &&
           link->version > ((const link_t *)forwarded->request)->version;
}

void await_replicated_link(const operation_t *operation, const link_name_t *name,
                           const exchange_t *forwarded) {
    message_type_t type = forwarded->type;
    metric_add(operation->service->metrics, METRIC_REGION_FORWARDS, 1);
    if (forwarded->problem.status != ST_OK ||
        (type != MSG_LINK_CREATE && type != MSG_LINK_UPDATE && type != MSG_LINK_DELETE))
        return;
    link_request_t request = {.name = *name};
    link_t link;
    exchange_t look = EXCHANGE(LINK_GET, &request, &link);
    look.slot = forwarded->slot;
    do
        client_ask_here(operation->service->client, operation->arena, &look, 1, TIMEOUT_MS);
    while ((look.problem.status != ST_OK || !shows(&link, forwarded)) && pause_for(forwarded));
}

/* This also waits after a refusal for an outdated version, since the caller then reads the record
 * again. */
void await_replicated_accounts(const operation_t *operation, const exchange_t *forwarded) {
    client_t *client = operation->service->client, *home = client_of_region(client, HOME_REGION);
    status_t status = forwarded->problem.status;
    metric_add(operation->service->metrics, METRIC_REGION_FORWARDS, 1);
    if (!home || (status != ST_OK && status != ST_CHANGED))
        return;
    cluster_t there = client_cluster(home, operation->arena);
    const member_t *directory = cluster_member_in_role(&there, ROLE_DIRECTORY);
    bookmark_t name = {.region = HOME_REGION, .member = directory ? directory->id : 0}, found;
    exchange_t look = EXCHANGE(BOOKMARK_GET, &name, &found);
    while (client_ask(client, operation->arena, &look, TIMEOUT_MS, NULL) == ST_OK &&
           found.position.index < forwarded->position.index && pause_for(forwarded))
        continue;
    directory_cache_await(operation->service->directory_cache, look.position);
}
