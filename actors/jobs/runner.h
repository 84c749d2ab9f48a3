/* Runs the jobs of job_table.h that belong in this process, each on a thread of its own. */
#ifndef ACTORS_JOBS_RUNNER_H
#define ACTORS_JOBS_RUNNER_H

#include "proto/screening/screener.h"

typedef enum {
    JOBS_BESIDE_DIRECTORY, /* started and stopped with the directory's primary */
    JOBS_IN_ONE_GATEWAY,   /* started in every gateway, but paused without the job's lease */
} job_place_t;

/* What a process lends to its jobs. */
typedef struct {
    job_place_t place;
    const settings_t *settings;
    client_t *client;

    /* Beside the directory. */
    network_t *network;
    bool is_exposed;            /* other processes can connect to this one */
    endpoint_t region_endpoint; /* where other regions reach this one; home needs none */

    /* In a gateway. */
    screener_t *screener;
    metrics_t *metrics;
    const char *data_directory;
} job_host_t;

typedef struct job_runner job_runner_t;

job_runner_t *job_runner_start(job_host_t host);
/* Gives up the leases, and asks the jobs that no request waits for to stop. Harmless on NULL. */
void job_runner_drain(job_runner_t *self);
void job_runner_stop(job_runner_t **self_p);

/* ST_REFUSED once a job has found that this process must not go on. */
status_t job_runner_check(const job_runner_t *self, problem_t *problem);

#endif
