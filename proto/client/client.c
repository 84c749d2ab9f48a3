/* Starts and stops a client, keeps its copy of the cluster record current, and owns the clients for
 * other regions. */
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/client/client_state.h"
#include "proto/client/resolver.h"

enum {
    WATCH_TIMEOUT_MS = 1500,
    WATCH_PAUSE_MS = 50,
    FIRST_CLUSTER_MS = 2000,
    CONNECT_PING_MS = 20
};

static cluster_t decode(arena_t *arena, slice_t encoded) {
    cluster_t cluster;
    bool decoded = DECODE(arena, cluster, encoded, &cluster);
    INVARIANT(decoded);
    return cluster;
}

static shared_cluster_t *shared_cluster_new(const cluster_t *cluster) {
    shared_cluster_t *self = memory_new(sizeof *self);
    self->encoded = ENCODE(&self->arena, cluster, cluster);
    self->cluster = decode(&self->arena, self->encoded);
    self->holders = 1;
    return self;
}

void shared_cluster_release(shared_cluster_t **self_p) {
    shared_cluster_t *self = *self_p;
    *self_p = NULL;
    if (!self || --self->holders)
        return;
    arena_free(&self->arena);
    free(self);
}

/* Needs the mutex. */
static void take_cluster(client_t *self, const cluster_t *cluster) {
    if (!self->deployment)
        self->deployment = cluster->deployment;
    self->region_ownership = region_ownership_pack(cluster->region_ownership);
    shared_cluster_release(&self->known);
    self->known = shared_cluster_new(cluster);
    self->minimum_program = cluster->upgrade.minimum;
    self->version = cluster->version;
    condvar_broadcast(&self->changed);
    cluster_waiter_t *waiter;
    LIST_FOREACH (waiter, &self->waiters, in_client)
        thread_wake(waiter->thread);
}

void client_offer_cluster(client_t *self, const cluster_t *cluster) {
    pthread_mutex_lock(&self->mutex);
    if (self->version && cluster->deployment == self->deployment &&
        cluster->version > self->version)
        take_cluster(self, cluster);
    pthread_mutex_unlock(&self->mutex);
}

static bool watch_once(client_t *self, arena_t *arena) {
    cluster_watch_t watch = {.version = self->version};
    cluster_t cluster = {0};
    exchange_t exchange = EXCHANGE(CLUSTER_WATCH, &watch, &cluster);
    exchange.may_linger = true;
    if (client_ask(self, arena, &exchange, WATCH_TIMEOUT_MS, NULL))
        return false;
    if (cluster.version && self->deployment && cluster.deployment != self->deployment) {
        log_rarely(LEVEL_ERROR, "network", "the directory at %s belongs to another deployment",
                   self->directory.text);
        return false;
    }
    if (!cluster.version)
        return true;
    pthread_mutex_lock(&self->mutex);
    /* A shard may have passed on a newer record while this one was on its way. */
    if (self->version == watch.version || cluster.version > self->version)
        take_cluster(self, &cluster);
    pthread_mutex_unlock(&self->mutex);
    return true;
}

/* Takes the next of its region's addresses after each failure. False once the region has none. */
static bool choose_region_address(client_t *self) {
    client_t *parent = self->parent;
    endpoint_t directory = {0};
    pthread_mutex_lock(&parent->mutex);
    for (size_t i = 0; i < parent->known->cluster.regions.count; i++) {
        const region_t *region = &parent->known->cluster.regions.items[i];
        text_list_t addresses = region_addresses(region);
        if (region->deployment == self->deployment && region_is_live(region) && addresses.count &&
            endpoint_parse(addresses.items[self->failures % addresses.count], &directory,
                           &(problem_t){0}) != ST_OK)
            directory = (endpoint_t){0};
    }
    pthread_mutex_unlock(&parent->mutex);
    pthread_mutex_lock(&self->mutex);
    self->directory = directory;
    pthread_mutex_unlock(&self->mutex);
    return directory.text[0];
}

/* Connecting to a distant region takes as long as a visitor may wait, so the connections are opened
 * in advance by pinging each shard. The answers are ignored. */
static void connect_to_shards(client_t *self, arena_t *arena) {
    if (self->connected_version == self->version &&
        clock_steady_ms() - self->connected_at_ms < MINUTE_MS)
        return;
    cluster_t cluster = client_cluster(self, arena);
    u64_list_t shards = cluster_slot_owners(&cluster, arena);
    exchange_t *pings = ARENA_ARRAY(arena, exchange_t, shards.count);
    for (size_t i = 0; i < shards.count; i++) {
        pings[i] = EXCHANGE(PING, NULL, NULL);
        pings[i].member = shards.items[i];
    }
    client_ask_here(self, arena, pings, shards.count, CONNECT_PING_MS);
    self->connected_version = cluster.version;
    self->connected_at_ms = clock_steady_ms();
}

static int64_t watch_directory(void *context, arena_t *arena) {
    client_t *self = context;
    bool has_heard = (!self->parent || choose_region_address(self)) && watch_once(self, arena);
    self->failures += !has_heard;
    if (self->parent && self->version)
        connect_to_shards(self, arena);
    return has_heard ? 0 : WATCH_PAUSE_MS;
}

static client_t *start(network_t *network, const endpoint_t *directory, uint64_t deployment,
                       client_t *parent) {
    client_t *self = memory_new(sizeof *self);
    self->parent = parent;
    self->started_at_ms = clock_steady_ms();
    self->network = network;
    self->directory = *directory;
    self->deployment = deployment;
    self->id_prefix = random_id();
    pthread_mutex_init(&self->mutex, NULL);
    self->io_thread = io_thread_start(network);
    self->groups = groups_new();
    self->known = shared_cluster_new(&(cluster_t){0});
    if (directory->text[0] || parent)
        thread_repeat(&self->roster_poller, "sw-roster-poll", roster_poller_step, self);
    thread_repeat(&self->watcher, "sw-cluster", watch_directory, self);
    return self;
}

client_t *client_start(network_t *network, const endpoint_t *directory, uint64_t deployment) {
    return start(network, directory, deployment, NULL);
}

static void ask_to_stop(client_t *self) {
    self->is_stopping = true;
    thread_ask_to_stop(self->watcher);
    io_thread_close(self->io_thread);
}

static void destroy(client_t *self) {
    thread_stop(&self->watcher);
    /* Set first, so that an answer that is still arriving does not wake a thread that is gone. */
    self->has_replicas = true;
    thread_stop(&self->roster_poller);
    io_thread_stop(&self->io_thread);
    groups_destroy(&self->groups);
    pthread_mutex_destroy(&self->mutex);
    shared_cluster_release(&self->known);
    free(self);
}

void client_stop(client_t **self_p) {
    client_t *self = *self_p;
    if (!self)
        return;
    ask_to_stop(self);
    for (size_t i = 0; i < MAX_CHILDREN && self->children[i]; i++) {
        ask_to_stop(self->children[i]);
        destroy(self->children[i]);
    }
    destroy(self);
    *self_p = NULL;
}

uint64_t client_cluster_version(const client_t *self) {
    return self->version;
}

uint64_t client_minimum_program(const client_t *self) {
    return version_or_first(self->minimum_program);
}

shared_cluster_t *client_hold_cluster(client_t *self) {
    pthread_mutex_lock(&self->mutex);
    shared_cluster_t *known = self->known;
    known->holders++;
    pthread_mutex_unlock(&self->mutex);
    return known;
}

cluster_t client_cluster(client_t *self, arena_t *arena) {
    shared_cluster_t *known = client_hold_cluster(self);
    cluster_t cluster = decode(arena, arena_copy(arena, known->encoded));
    shared_cluster_release(&known);
    return cluster;
}

void client_await_cluster(client_t *self, uint64_t version, int64_t timeout_ms) {
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    pthread_mutex_lock(&self->mutex);
    while (self->version == version && condvar_wait(&self->changed, &self->mutex, until_ms))
        continue;
    pthread_mutex_unlock(&self->mutex);
}

bool client_pause_until_change(client_t *self, uint64_t version, thread_t *thread) {
    cluster_waiter_t waiter = {.thread = thread};
    pthread_mutex_lock(&self->mutex);
    LIST_INSERT_HEAD(&self->waiters, &waiter, in_client);
    pthread_mutex_unlock(&self->mutex);
    while (self->version == version && thread_pause(thread, HOUR_MS))
        continue;
    pthread_mutex_lock(&self->mutex);
    LIST_REMOVE(&waiter, in_client);
    pthread_mutex_unlock(&self->mutex);
    /* Consume a late wake, which would otherwise cut the thread's next pause short. */
    return thread_pause(thread, 0);
}

bool client_await_first_cluster(client_t *self, int64_t timeout_ms) {
    int64_t left_ms = self->started_at_ms + FIRST_CLUSTER_MS - clock_steady_ms();
    if (!self->version && left_ms > 0)
        client_await_cluster(self, 0, MIN(left_ms, timeout_ms));
    return self->version != 0;
}

void client_take_roster(client_t *self, const roster_t *roster) {
    endpoint_t deposed, endpoint;
    /* Any replica may be the next primary, so resolve their names before a failover needs them. */
    for (size_t i = 0; i < roster->replicas.count; i++)
        if (endpoint_parse(roster->replicas.items[i].endpoint, &endpoint, &(problem_t){0}) == ST_OK)
            resolver_track(&endpoint, true, &(endpoint_t){0});
    if (groups_take(self->groups, roster, &deposed) &&
        !network_is_here(self->network, &deposed, roster->member))
        io_thread_cancel(self->io_thread, &deposed);
}

roster_list_t client_rosters(client_t *self, arena_t *arena) {
    return groups_list(self->groups, arena);
}

bool client_wants_rosters(client_t *self) {
    return groups_need_refresh(self->groups);
}

region_ownership_t client_region_ownership(const client_t *self) {
    return region_ownership_unpack(self->region_ownership);
}

bool client_knows_regions(client_t *self) {
    pthread_mutex_lock(&self->mutex);
    bool knows = self->known->cluster.regions.count > 0;
    pthread_mutex_unlock(&self->mutex);
    return knows;
}

client_t *client_of_region(client_t *self, uint64_t number) {
    if (number == client_region_ownership(self).own)
        return self;
    client_t *found = NULL;
    pthread_mutex_lock(&self->mutex);
    const region_t *region = regions_find(self->known->cluster.regions, number);
    for (size_t i = 0; !found && region && region_is_live(region) && i < MAX_CHILDREN; i++) {
        if (!self->children[i])
            self->children[i] = start(self->network, &(endpoint_t){0}, region->deployment, self);
        if (self->children[i]->deployment == region->deployment)
            found = self->children[i];
    }
    pthread_mutex_unlock(&self->mutex);
    return found;
}

void client_connect_to_regions(client_t *self) {
    for (unsigned number = 0; number < REGION_COUNT; number++)
        client_of_region(self, number);
}
