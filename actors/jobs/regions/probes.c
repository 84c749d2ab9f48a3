#include "actors/jobs/regions/probes.h"

#include <inttypes.h>

#include "proto/base/log.h"

enum { FIRST_ASK_MS = 2000 };

typedef struct {
    slice_t address;
    client_t *client; /* while it is being tried */
    uint64_t number, deployment;
} probe_t;

struct probes {
    network_t *network;
    bool has_run;
    size_t count;
    probe_t items[];
};

probes_t *probes_new(network_t *network, const settings_t *settings, const cluster_t *here) {
    probes_t *self = memory_new(sizeof *self + settings->peer.count * sizeof *self->items);
    self->network = network;
    self->count = settings->peer.count;
    for (size_t i = 0; i < self->count; i++) {
        probe_t *probe = &self->items[i];
        probe->address = slice_of(settings->peer.items[i]);
        for (const region_t *region = here->regions.items;
             region < here->regions.items + here->regions.count; region++)
            for (size_t j = 0; j < region->peers.count; j++)
                if (slice_equal(region->peers.items[j], probe->address))
                    *probe = (probe_t){probe->address, NULL, region->number, region->deployment};
    }
    return self;
}

void probes_destroy(probes_t **self_p) {
    for (size_t i = 0; *self_p && i < (*self_p)->count; i++)
        client_stop(&(*self_p)->items[i].client);
    free(*self_p);
    *self_p = NULL;
}

static status_t check_answer(const probe_t *probe, const cluster_t *here, const cluster_t *there,
                             problem_t *problem) {
    const region_t *home = regions_find(here->regions, HOME_REGION);
    if (there->deployment != here->deployment &&
        there->region_ownership.own == here->region_ownership.own)
        return problem_set(problem, ST_REFUSED,
                           "this deployment and the one at --peer %.*s are both region %" PRIu64
                           ". Start the newer one with another --region and an empty --data",
                           SLICE_ARG(probe->address), here->region_ownership.own);
    if (there->region_ownership.own == HOME_REGION && home && home->deployment != there->deployment)
        return problem_set(problem, ST_REFUSED,
                           "the deployment at --peer %.*s is region 0, but not this region's home",
                           SLICE_ARG(probe->address));
    return ST_OK;
}

/* Only the first try waits. After that, the probe's client goes on asking by itself. */
static status_t try_address(probes_t *self, probe_t *probe, arena_t *arena, const cluster_t *here,
                            problem_t *problem) {
    if (!probe->client) {
        endpoint_t endpoint;
        TRY(endpoint_parse(probe->address, &endpoint, problem));
        probe->client = client_start(self->network, &endpoint, 0);
    }
    cluster_t there = client_cluster(probe->client, arena);
    if (!self->has_run)
        client_ask(probe->client, arena, &EXCHANGE(CLUSTER_WATCH, NULL, &there), FIRST_ASK_MS,
                   NULL);
    if (!there.version)
        return problem_set(problem, ST_UNAVAILABLE,
                           "no region has answered at --peer %.*s yet; check the address, and that "
                           "both have the same --secret-file",
                           SLICE_ARG(probe->address));
    /* A client accepts only the first deployment that answers it, so the next try needs a new
     * one. */
    client_stop(&probe->client);
    TRY(check_answer(probe, here, &there, problem));
    if (cluster_has_retired(here, there.deployment))
        return problem_set(problem, ST_UNAVAILABLE,
                           "the region at --peer %.*s was taken over; stop it",
                           SLICE_ARG(probe->address));
    probe->number = there.region_ownership.own;
    probe->deployment = there.deployment;
    return ST_OK;
}

status_t probes_run(probes_t *self, arena_t *arena, const cluster_t *here, problem_t *problem) {
    bool is_new = !self->has_run && !here->regions.count;
    for (probe_t *probe = self->items; probe < self->items + self->count; probe++) {
        const region_t *listed = regions_find(here->regions, probe->number);
        if (listed && (listed->deployment != probe->deployment || !region_is_live(listed)))
            probe->deployment = 0;
        status_t status =
            probe->deployment ? ST_OK : try_address(self, probe, arena, here, problem);
        if (is_new && status == ST_REFUSED)
            return status;
        if (status != ST_OK)
            log_rarely(LEVEL_WARNING, "regions", "%s", problem->detail);
    }
    self->has_run = true;
    return ST_OK;
}

region_list_t probes_reached(const probes_t *self, arena_t *arena) {
    region_list_t reached = {0};
    for (const probe_t *probe = self->items; probe < self->items + self->count; probe++) {
        size_t at = 0;
        while (at < reached.count && reached.items[at].deployment != probe->deployment)
            at++;
        if (probe->deployment && at == reached.count)
            LIST_ADD(arena, reached) =
                (region_t){.number = probe->number, .deployment = probe->deployment};
        if (probe->deployment && reached.items[at].peers.count < REGION_MAX_ADDRESSES)
            LIST_ADD(arena, reached.items[at].peers) = probe->address;
    }
    return reached;
}
