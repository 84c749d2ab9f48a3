#include "gateway/cli/node.h"

#include <signal.h>
#include <sys/resource.h>

#include "actors/allocator/allocator.h"
#include "actors/analytics/analytics.h"
#include "actors/checker/checker.h"
#include "actors/directory/directory.h"
#include "actors/mover/mover.h"
#include "actors/shard/shard.h"
#include "actors/shell/membership.h"
#include "actors/shell/relay.h"
#include "actors/shell/shell.h"
#include "gateway/cli/addresses.h"
#include "gateway/cli/greeting.h"
#include "gateway/cli/layout.h"
#include "gateway/cli/remote/signpost.h"
#include "gateway/cli/secrets.h"
#include "gateway/gateway.h"
#include "proto/base/log.h"
#include "proto/model/api_key.h"

enum {
    STARTING_CHECK_MS = 5,
    RUNNING_CHECK_MS = 250,
    SECRET_WAIT_MS = 30000,
    SETTLE_WAIT_MS = 2000,
    CONFIGURE_TIMEOUT_MS = 2000,
};

static const actor_t *const actors[ROLE_LIMIT] = {[ROLE_DIRECTORY] = &directory_actor,
                                                  [ROLE_SHARD] = &shard_actor,
                                                  [ROLE_ALLOCATOR] = &allocator_actor,
                                                  [ROLE_ANALYTICS] = &analytics_actor};

/* One role in this process. A gateway has no engine or shell, and the directory no membership. */
typedef struct {
    identity_t *identity;
    engine_t *engine;
    shell_t *shell;
    membership_t *membership;
} resident_t;

typedef struct {
    unsigned roles;
    const settings_t *settings;
    problem_t *problem;
    arena_t arena;
    sigset_t stop_signals;
    bool was_told_to_stop;
    addresses_t addresses;
    slice_t base_url;
    resident_t *residents; /* in the layout's order */
    size_t count;
    network_t *network;
    relay_t *relay;
    client_t *client;
    mover_t *mover;
    checker_t *checker;
    gateway_t *gateway;
    signpost_t *signpost;
} node_t;

/* False once a signal has asked us to stop. */
static bool pause_for(node_t *self, int64_t duration_ms) {
    struct timespec duration = {.tv_nsec = duration_ms * 1000000};
    if (!self->was_told_to_stop)
        self->was_told_to_stop = sigtimedwait(&self->stop_signals, NULL, &duration) > 0;
    return !self->was_told_to_stop;
}

/* Before any thread starts, so that all inherit it. */
static void prepare_process(node_t *self) {
    sigemptyset(&self->stop_signals);
    sigaddset(&self->stop_signals, SIGTERM);
    sigaddset(&self->stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &self->stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static status_t start_network(node_t *self, bool is_first_start) {
    const char *path = secret_path(self->settings, &self->arena);
    slice_t secret;
    status_t status = secret_load(path, is_first_start, &self->arena, &secret, self->problem);
    /* The directory, which makes it, may be starting at this very moment. */
    int64_t until_ms = clock_steady_ms() + (self->roles & FOR_DIRECTORY ? 0 : SECRET_WAIT_MS);
    while (status == ST_NOT_FOUND && clock_steady_ms() < until_ms &&
           pause_for(self, RUNNING_CHECK_MS / 5)) {
        log_rarely(LEVEL_WARNING, "node", "waiting for the secret: %s", self->problem->detail);
        status = secret_load(path, false, &self->arena, &secret, self->problem);
    }
    TRY(status);
    self->network = network_new(secret);
    return ST_OK;
}

static status_t claim_directories(node_t *self, const layout_t *layout) {
    self->residents = ARENA_ARRAY(&self->arena, resident_t, layout->count);
    for (; self->count < layout->count; self->count++) {
        const placement_t *placement = &layout->items[self->count];
        self->residents[self->count].identity =
            identity_open(placement->path, placement->role, self->problem);
        if (!self->residents[self->count].identity)
            return self->problem->status;
    }
    return ST_OK;
}

static status_t bind_exposed(node_t *self, zsock_t **router_p) {
    if (network_bind(*router_p, &self->addresses.bind, self->problem) != ST_OK) {
        zsock_destroy(router_p);
        return self->problem->status;
    }
    log_info("node", "other processes reach this one at %s", self->addresses.bind.text);
    return ST_OK;
}

static status_t start_actor(node_t *self, resident_t *resident) {
    identity_t *identity = resident->identity;
    resident->engine = engine_open(actors[identity->role], identity, self->settings,
                                   clock_wall_ms(), self->problem);
    if (!resident->engine)
        return self->problem->status;
    zsock_t *router = network_router(self->network);
    network_bind_member(self->network, router, identity->member);
    if (self->roles != FOR_ALL)
        TRY(bind_exposed(self, &router));
    resident->shell = shell_start(resident->engine, &router);
    return ST_OK;
}

static status_t start_actors(node_t *self) {
    uint64_t *members = ARENA_ARRAY(&self->arena, uint64_t, self->count);
    size_t count = 0;
    for (; count < self->count && actors[self->residents[count].identity->role]; count++) {
        TRY(start_actor(self, &self->residents[count]));
        members[count] = self->residents[count].identity->member;
    }
    if (self->roles != FOR_ALL || !self->addresses.bind.text[0])
        return ST_OK;
    zsock_t *router = network_router(self->network);
    TRY(bind_exposed(self, &router));
    self->relay = relay_start(self->network, &router, members, count);
    return ST_OK;
}

/* Tells the directory what its gateways inherit, whenever that differs from what it has. */
static status_t publish_configuration(node_t *self, bool may_make_key, problem_t *problem) {
    arena_t arena = {0};
    slice_t key;
    status_t status =
        admin_key_load(admin_key_path(self->settings, &arena), may_make_key, &arena, &key, problem);
    if (status == ST_OK) {
        bool has_base_url = self->roles == FOR_ALL || self->settings->base_url[0];
        configure_t wanted = {has_base_url ? self->base_url : SLICE(""), api_key_hash(&arena, key)};
        cluster_t cluster = client_cluster(self->client, &arena);
        if (!slice_equal(wanted.base_url, cluster.base_url) ||
            !slice_equal(wanted.admin_key_hash, cluster.admin_key_hash)) {
            if (client_ask(self->client, &arena, &EXCHANGE(CONFIGURE, &wanted, NULL),
                           CONFIGURE_TIMEOUT_MS, problem) != ST_OK)
                log_rarely(LEVEL_ERROR, "directory",
                           "the admin key and base URL are not in force yet: %s", problem->detail);
        }
    }
    arena_free(&arena);
    return status;
}

static void start_memberships(node_t *self) {
    const addresses_t *addresses = &self->addresses;
    endpoint_t advertised = {0};
    if (addresses->advertised.text[0])
        advertised =
            endpoint_of_tcp(endpoint_host(&addresses->advertised), endpoint_port(&addresses->bind));
    for (resident_t *resident = self->residents; resident < self->residents + self->count;
         resident++)
        if (resident->identity->role != ROLE_DIRECTORY)
            resident->membership =
                membership_start(self->client, resident->identity, advertised.text,
                                 strcmp(self->settings->replace_lost, "on") == 0);
}

static status_t check_memberships(node_t *self, bool *are_settled) {
    *are_settled = true;
    for (resident_t *resident = self->residents; resident < self->residents + self->count;
         resident++) {
        if (!resident->membership)
            continue;
        const problem_t *failure = membership_failure(resident->membership);
        if (failure)
            return problem_set(self->problem, ST_REFUSED, "%s cannot join: %s",
                               resident->identity->directory, failure->detail);
        *are_settled &= membership_is_settled(resident->membership);
    }
    return ST_OK;
}

static status_t start_gateway(node_t *self) {
    /* serve's first answer should already be a good one, so its actors go first. */
    bool are_settled = self->roles != FOR_ALL;
    int64_t until_ms = clock_steady_ms() + SETTLE_WAIT_MS;
    while (!are_settled && clock_steady_ms() < until_ms && pause_for(self, STARTING_CHECK_MS))
        TRY(check_memberships(self, &are_settled));
    const char *directory = self->residents[self->count - 1].identity->directory;
    self->gateway = gateway_start(self->client, self->settings, directory, self->problem);
    if (!self->gateway)
        return self->problem->status;
    self->signpost = signpost_raise(directory, self->settings->listen);
    return ST_OK;
}

static status_t start_checker(node_t *self) {
    self->checker = checker_start(self->client, self->settings, self->problem);
    return self->checker ? ST_OK : self->problem->status;
}

static status_t start(node_t *self) {
    layout_t layout;
    TRY(gateway_check_settings(self->settings, &self->arena, &self->base_url, self->problem));
    TRY(addresses_find(self->roles, self->settings, &self->addresses, self->problem));
    if (self->roles == FOR_CHECKER) {
        TRY(start_network(self, false));
        self->client = client_start(self->network, &self->addresses.join, 0);
        return start_checker(self);
    }
    TRY(layout_find(self->roles, self->settings, &self->arena, &layout, self->problem));
    TRY(claim_directories(self, &layout));
    TRY(start_network(self, layout.is_first_start));
    TRY(start_actors(self));

    const identity_t *first = self->residents[0].identity;
    bool has_directory = self->roles & FOR_DIRECTORY;
    endpoint_t directory = has_directory ? endpoint_of_member(first->member) : self->addresses.join;
    self->client = client_start(self->network, &directory, first->deployment);
    if (has_directory) {
        TRY(publish_configuration(self, true, self->problem));
        self->mover = mover_start(self->client, self->settings);
        if (strcmp(self->settings->checker, "on") == 0)
            TRY(start_checker(self));
    }
    start_memberships(self);
    return self->roles & FOR_GATEWAY ? start_gateway(self) : ST_OK;
}

static status_t supervise(node_t *self) {
    bool is_announced = false;
    int64_t eager_until_ms = clock_steady_ms() + SETTLE_WAIT_MS;
    do {
        bool are_settled;
        TRY(check_memberships(self, &are_settled));
        problem_t problem;
        if ((self->roles & FOR_DIRECTORY) && publish_configuration(self, false, &problem) != ST_OK)
            log_rarely(LEVEL_WARNING, "directory", "keeping the admin key as it was: %s",
                       problem.detail);
        if (!is_announced && (self->gateway ? gateway_is_ready(self->gateway) : are_settled)) {
            is_announced = true;
            log_info("node", "ready%s%s", self->gateway ? " on " : "",
                     self->gateway ? self->settings->listen : "");
            if (self->roles == FOR_ALL)
                greeting_print(self->settings, self->base_url, self->client);
        }
    } while (pause_for(self, !is_announced && clock_steady_ms() < eager_until_ms
                                 ? STARTING_CHECK_MS
                                 : RUNNING_CHECK_MS));
    log_info("node", "draining");
    return ST_OK;
}

/* From the outside in, so that each part can finish its work with those behind it. */
static void stop(node_t *self) {
    for (size_t i = 0; i < self->count; i++)
        membership_ask_to_stop(self->residents[i].membership);
    signpost_remove(&self->signpost);
    checker_stop(&self->checker);
    mover_stop(&self->mover);
    gateway_stop(&self->gateway);
    for (size_t i = 0; i < self->count; i++)
        membership_stop(&self->residents[i].membership);
    client_stop(&self->client);
    for (size_t i = 0; i < self->count; i++)
        shell_stop(&self->residents[i].shell);
    relay_stop(&self->relay);
    network_destroy(&self->network);
    for (size_t i = 0; i < self->count; i++) {
        engine_close(&self->residents[i].engine);
        identity_close(&self->residents[i].identity);
    }
    arena_free(&self->arena);
}

status_t node_run(unsigned roles, const settings_t *settings, problem_t *problem) {
    node_t self = {.roles = roles, .settings = settings, .problem = problem};
    prepare_process(&self);
    status_t status = start(&self);
    if (status == ST_OK)
        status = supervise(&self);
    stop(&self);
    return self.was_told_to_stop && status == ST_NOT_FOUND ? ST_OK : status;
}
