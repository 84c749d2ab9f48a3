/* The deployment's version. Home decides it, on the upgrader's report; other regions copy it. */
#include "actors/directory/handlers.h"

static void raise_to(uint64_t *version, uint64_t wanted, uint64_t most) {
    wanted = wanted < most ? wanted : most;
    if (wanted > version_or_first(*version))
        *version = wanted;
}

status_t directory_apply_version_report(call_t *call) {
    const version_report_t *report = call->request;
    cluster_t cluster;
    TRY(directory_load_cluster(call, &cluster));
    /* A member or a region that joined after the survey has not been asked for its version. */
    if (report->surveyed != cluster.version)
        return problem_set(call->problem, ST_CHANGED, "the cluster has changed since the survey");
    cluster.upgrade.supported = report->upgrade.supported;
    cluster.upgrade.adopted = report->upgrade.adopted;
    cluster.upgrade.behind = report->upgrade.behind;
    if (cluster.region_ownership.own == HOME_REGION) {
        raise_to(&cluster.deployment_version, report->deployment_version, cluster.upgrade.minimum);
        raise_to(&cluster.upgrade.minimum, report->upgrade.minimum, program_version);
    }
    directory_save_cluster(call, &cluster);
    return ST_OK;
}

void directory_copy_version(cluster_t *cluster, const cluster_t *home) {
    raise_to(&cluster->upgrade.minimum, home->upgrade.minimum, UINT64_MAX);
    raise_to(&cluster->deployment_version, home->deployment_version, UINT64_MAX);
    if (cluster->deployment_version >= program_version)
        cluster->upgrade.behind = (text_list_t){0};
}
