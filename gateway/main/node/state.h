/* What the files of a node share. */
#ifndef GATEWAY_MAIN_NODE_STATE_H
#define GATEWAY_MAIN_NODE_STATE_H

#include <signal.h>

#include "actors/checker/checker.h"
#include "actors/jobs/runner.h"
#include "actors/runtime/membership.h"
#include "actors/runtime/multiplexer.h"
#include "actors/runtime/shell.h"
#include "gateway/cli/remote/address_file.h"
#include "gateway/main/data_layout.h"
#include "gateway/main/gateway.h"
#include "gateway/main/node/addresses.h"
#include "proto/client/etcd/etcd.h"
#include "proto/client/etcd/watch.h"

/* One role in this process. A gateway has no engine or shell, and the directory no membership. */
typedef struct {
    identity_t *identity;
    const char *group; /* empty unless it is a replica */
    replica_state_t state;
    bool is_founder; /* it became its group's first replica at this start */
    engine_t *engine;
    driver_t *driver;
    void *router; /* until the shell has it */
    shell_t *shell;
    membership_t *membership;
} local_actor_t;

typedef struct {
    unsigned roles;
    settings_t *settings;
    problem_t *problem;
    arena_t arena;
    sigset_t stop_signals;
    int64_t report_start_at_ms; /* even if not ready by then; 0 until the first pause */
    bool was_told_to_stop;
    addresses_t addresses;
    endpoint_t advertised; /* empty beside a directory without replicas */
    bool is_joining;       /* it has an empty directory role, for a deployment that exists */
    slice_t base_url;
    local_actor_t *local_actors; /* in the layout's order */
    size_t count;
    network_t *network;
    void *multiplexer_router; /* until the multiplexer has it */
    multiplexer_t *multiplexer;
    client_t *client;
    etcd_watch_t *etcd_watch;
    job_runner_t *jobs; /* those beside the directory */
    checker_t *checker;
    gateway_t *gateway;
    address_file_t *address_file;
} node_t;

/* node.c. Repeats an attempt while etcd is away or has changed under it, until a signal asks us to
 * stop. `scratch` lasts for one attempt. */
typedef status_t etcd_attempt_fn(node_t *node, etcd_t *etcd, arena_t *scratch, void *context);
status_t node_ask_etcd(node_t *self, etcd_attempt_fn *attempt, void *context);

/* local_actors.c, in the order of their use */
status_t local_actors_claim(node_t *self, const layout_t *layout);
status_t local_actors_open(node_t *self);
/* Needs the client. */
status_t local_actors_start(node_t *self);
status_t local_actors_check(node_t *self, bool *are_settled);
/* Lets other replicas take these ones' places, for a moment at most. */
void local_actors_leave_groups(node_t *self);
void local_actors_stop(node_t *self);
void local_actors_close(node_t *self);

/* shared_settings.c. Tells the directory what its gateways inherit, whenever that has changed. */
status_t shared_settings_publish(node_t *self, bool may_make_key, problem_t *problem);

#endif
