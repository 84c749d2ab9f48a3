#include "gateway/main/node/node.h"

#include <errno.h>
#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "gateway/cli/remote/secrets.h"
#include "gateway/http/listeners.h"
#include "gateway/main/node/banner.h"
#include "gateway/main/node/damaged_replica.h"
#include "gateway/main/node/memory_budget.h"
#include "gateway/main/node/replicas.h"
#include "gateway/main/node/state.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/log.h"

enum {
    STARTING_CHECK_MS = 5,
    RUNNING_CHECK_MS = 250,
    SECRET_WAIT_MS = 30000,
    SETTLE_WAIT_MS = 2000,
    START_REPORT_MS = 3000,
};

static void report_started(node_t *self) {
    self->report_start_at_ms = INT64_MAX;
    int result = sd_notify(0, "READY=1");
    if (result < 0)
        log_warning("node", "cannot tell systemd of the start: %s", strerror(-result));
}

/* False once a signal has asked us to stop. */
static bool pause_for(node_t *self, int64_t duration_ms) {
    /* Waiting for other processes must not hold up a boot, or whoever is to start them next. */
    if (!self->report_start_at_ms)
        self->report_start_at_ms = clock_steady_ms() + START_REPORT_MS;
    if (clock_steady_ms() >= self->report_start_at_ms)
        report_started(self);
    struct timespec duration = {.tv_nsec = duration_ms * 1000000};
    if (!self->was_told_to_stop)
        self->was_told_to_stop = sigtimedwait(&self->stop_signals, NULL, &duration) > 0;
    return !self->was_told_to_stop;
}

status_t node_ask_etcd(node_t *self, etcd_attempt_fn *attempt, void *context) {
    etcd_t *etcd = etcd_new(self->settings);
    status_t status;
    do {
        arena_t scratch = {0};
        status = attempt(self, etcd, &scratch, context);
        arena_free(&scratch);
        if (status == ST_UNAVAILABLE)
            log_rarely(LEVEL_WARNING, "node", "waiting for %s", self->problem->detail);
    } while ((status == ST_UNAVAILABLE || status == ST_CHANGED) &&
             pause_for(self, RUNNING_CHECK_MS));
    etcd_destroy(&etcd);
    return status;
}

/* Before any thread starts, so that all inherit it. */
static void prepare_process(node_t *self) {
    sigemptyset(&self->stop_signals);
    sigaddset(&self->stop_signals, SIGTERM);
    sigaddset(&self->stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &self->stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Refuses a limit under which the process could not even start, before it has made any file. */
static status_t claim_descriptors(node_t *self, const layout_t *layout) {
    enum { FOR_THE_PROCESS = 64, FOR_EACH_ROLE = 20, MORE_FOR_A_REPLICA = 16 };
    uint64_t limit = descriptors_raise_limit();
    uint64_t needed =
        FOR_THE_PROCESS +
        layout->count * (FOR_EACH_ROLE + (self->settings->etcd[0] ? MORE_FOR_A_REPLICA : 0));
    if (limit >= needed)
        return ST_OK;
    return problem_set(self->problem, ST_BAD_REQUEST,
                       "the limit on open files is %" PRIu64 ", and this process needs %" PRIu64
                       " to start and more for its data and connections. " DESCRIPTORS_REMEDY,
                       limit, needed);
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

static status_t start_gateway(node_t *self) {
    /* serve's first answer should already be a good one, so its actors go first. */
    bool are_settled = self->roles != FOR_ALL;
    int64_t until_ms = clock_steady_ms() + SETTLE_WAIT_MS;
    while (!are_settled && clock_steady_ms() < until_ms && pause_for(self, STARTING_CHECK_MS))
        TRY(local_actors_check(self, &are_settled));
    const char *directory = self->local_actors[self->count - 1].identity->directory;
    self->gateway = gateway_start(self->client, self->settings, directory, self->problem);
    if (!self->gateway)
        return self->problem->status;
    self->address_file = address_file_write(directory, listen_first(self->settings));
    gateway_note_published(self->gateway);
    return ST_OK;
}

static status_t start_checker(node_t *self) {
    self->checker = checker_start(self->client, self->settings, self->problem);
    return self->checker ? ST_OK : self->problem->status;
}

static void start_client(node_t *self) {
    const identity_t *first = self->count ? self->local_actors[0].identity : NULL;
    bool is_beside = first && first->role == ROLE_DIRECTORY && !self->settings->etcd[0];
    endpoint_t directory = is_beside ? endpoint_of_member(first->member) : self->addresses.join;
    self->client = client_start(self->network, &directory, first ? first->deployment : 0);
    if (self->settings->etcd[0])
        self->etcd_watch = etcd_watch_start(self->client, self->settings);
}

/* Runs the directory's jobs and the checker while this process has the directory's primary. */
static status_t keep_jobs(node_t *self) {
    const driver_t *driver = self->local_actors[0].driver;
    const addresses_t *addresses = &self->addresses;
    if (driver && !driver_is_primary(driver)) {
        checker_stop(&self->checker);
        job_runner_stop(&self->jobs);
        return ST_OK;
    }
    if (self->jobs)
        return job_runner_check(self->jobs, self->problem);
    self->jobs = job_runner_start(
        (job_host_t){JOBS_BESIDE_DIRECTORY, self->settings, self->client, self->network,
                     .is_exposed = addresses->bind.text[0],
                     .region_endpoint = endpoint_of_tcp(endpoint_host(&addresses->for_regions),
                                                        endpoint_port(&addresses->bind))});
    return strcmp(self->settings->checker, "on") == 0 ? start_checker(self) : ST_OK;
}

/* A new replica takes the roles, the secret and the admin key as its deployment has them. */
static status_t find_layout(node_t *self, layout_t *layout) {
    const settings_t *settings = self->settings;
    text_list_t replicated = {0};
    bool is_first_start = layout_is_first_start(self->roles, settings, &self->arena);
    /* Later it may do without, so that its backup can be tried out. */
    if (is_first_start && settings->region && !settings->peer.count)
        return problem_set(self->problem, ST_BAD_REQUEST,
                           "--region %d needs --peer with the --bind of home, which is region 0",
                           (int)settings->region);
    if (settings->etcd[0] && is_first_start)
        TRY(node_ask_etcd(self, replicas_find_groups, &replicated));
    self->is_joining = replicated.count > 0;
    return layout_find(self->roles, settings, replicated, &self->arena, layout, self->problem);
}

static status_t start(node_t *self) {
    layout_t layout = {0};
    TRY(gateway_check_settings(self->settings, &self->arena, &self->base_url, self->problem));
    TRY(replicas_check_settings(self->settings, self->problem));
    TRY(addresses_find(self->roles, self->settings, &self->addresses, self->problem));
    TRY(damaged_replicas_reset(self));
    if (self->roles != FOR_CHECKER)
        TRY(find_layout(self, &layout));
    TRY(claim_descriptors(self, &layout));
    TRY(memory_budget_apply(self->settings, &layout, self->problem));
    TRY(local_actors_claim(self, &layout));
    /* Regions share home's secret. */
    TRY(start_network(self, layout.is_first_start && !self->is_joining && !self->settings->region));
    TRY(local_actors_open(self));
    start_client(self);
    TRY(local_actors_start(self));
    if (self->roles & FOR_DIRECTORY) {
        /* Of replicas that start together, etcd lets only one found the group. If each made a key,
         * the last would silently replace the others. */
        bool may_make_key = !self->settings->etcd[0] || self->local_actors[0].is_founder;
        TRY(shared_settings_publish(self, may_make_key, self->problem));
        TRY(keep_jobs(self));
    }
    if (self->roles == FOR_CHECKER)
        return start_checker(self);
    return self->roles & FOR_GATEWAY ? start_gateway(self) : ST_OK;
}

static status_t supervise(node_t *self) {
    bool is_announced = false;
    int64_t eager_until_ms = clock_steady_ms() + SETTLE_WAIT_MS, memory_due_ms = 0;
    do {
        memory_budget_watch(self->settings, &memory_due_ms);
        bool are_settled;
        TRY(local_actors_check(self, &are_settled));
        problem_t problem;
        if ((self->roles & FOR_DIRECTORY) &&
            shared_settings_publish(self, false, &problem) != ST_OK)
            log_rarely(LEVEL_WARNING, "directory", "keeping the admin key as it was: %s",
                       problem.detail);
        if (self->roles & FOR_DIRECTORY)
            TRY(keep_jobs(self));
        if (self->gateway)
            client_connect_to_regions(self->client);
        if (!is_announced && (self->gateway ? gateway_is_ready(self->gateway) : are_settled)) {
            is_announced = true;
            log_info("node", "ready%s%s", self->gateway ? " on " : "",
                     self->gateway ? listen_first(self->settings) : "");
            if (self->roles == FOR_ALL)
                banner_print(self->settings, self->base_url, self->client);
            report_started(self);
        }
    } while (pause_for(self, !is_announced && clock_steady_ms() < eager_until_ms
                                 ? STARTING_CHECK_MS
                                 : RUNNING_CHECK_MS));
    log_info("node", "draining");
    return ST_OK;
}

/* From the outside in, so that each part can finish its work with those behind it. */
static void stop(node_t *self) {
    for (size_t i = 0; i < self->count; i++) {
        membership_ask_to_stop(self->local_actors[i].membership);
        shell_wind_down(self->local_actors[i].shell);
    }
    address_file_remove(&self->address_file);
    checker_stop(&self->checker);
    job_runner_drain(self->jobs);
    gateway_stop(&self->gateway);
    job_runner_stop(&self->jobs);
    local_actors_leave_groups(self);
    local_actors_stop(self);
    etcd_watch_stop(&self->etcd_watch);
    client_stop(&self->client);
    network_destroy(&self->network);
    local_actors_close(self);
    arena_free(&self->arena);
}

status_t node_run(unsigned roles, settings_t *settings, problem_t *problem) {
    node_t self = {.roles = roles, .settings = settings, .problem = problem};
    prepare_process(&self);
    status_t status = start(&self);
    if (status == ST_OK)
        status = supervise(&self);
    stop(&self);
    /* The cause reaches here only as text, from RocksDB as from our own files. */
    if (status != ST_OK && strstr(problem->detail, strerror(EMFILE)))
        problem_set(problem, status, "%s. The limit is %" PRIu64 ". " DESCRIPTORS_REMEDY,
                    problem->detail, descriptors_raise_limit());
    return self.was_told_to_stop && (status == ST_NOT_FOUND || status == ST_UNAVAILABLE) ? ST_OK
                                                                                         : status;
}
