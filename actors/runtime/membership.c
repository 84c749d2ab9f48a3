#include "actors/runtime/membership.h"

#include <inttypes.h>
#include <limits.h>
#include <xxhash.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"

enum { ASK_TIMEOUT_MS = 2000, RETRY_MS = 50, CHECK_MS = 200, WARN_AFTER_MS = 1000 };

struct membership {
    client_t *client;
    identity_t *identity;
    const driver_t *driver;
    endpoint_t endpoint;
    bool replace_lost;
    thread_t *thread;
    bool has_joined;
    bool is_drained;
    uint64_t handled_version;
    atomic_bool is_settled;
    atomic_bool has_failed;
    problem_t problem;
};

static uint64_t place_of(const identity_t *identity, arena_t *arena) {
    char host[HOST_NAME_MAX + 1] = "", path[PATH_MAX];
    gethostname(host, sizeof host - 1);
    slice_t place = arena_printf(arena, "%s:%s", host,
                                 realpath(identity->directory, path) ? path : identity->directory);
    return XXH3_64bits(place.ptr, place.len);
}

static status_t join(membership_t *self, arena_t *arena) {
    identity_t *identity = self->identity;
    join_t request = {.member = {.id = identity->member,
                                 .role = identity->role,
                                 .endpoint = slice_of(self->endpoint.text),
                                 .place = place_of(identity, arena)},
                      .deployment = identity->deployment,
                      .replace_lost = self->replace_lost && !self->has_joined};
    joined_t reply;
    TRY(client_ask(self->client, arena, &EXCHANGE(JOIN, &request, &reply), ASK_TIMEOUT_MS,
                   &self->problem));
    if (!identity->deployment) {
        identity->deployment = reply.deployment;
        if (identity_save(identity, &self->problem) != ST_OK)
            return problem_set(&self->problem, ST_REFUSED, "%s", self->problem.detail);
    }
    if (!self->has_joined)
        log_info(role_name(identity->role), "member %016" PRIx64 " has joined%s%s",
                 identity->member, self->endpoint.text[0] ? " at " : "", self->endpoint.text);
    self->has_joined = true;
    return ST_OK;
}

/* Acts on the newest cluster record. */
static status_t apply_cluster(membership_t *self, arena_t *arena) {
    const identity_t *identity = self->identity;
    cluster_t cluster = client_cluster(self->client, arena);
    const member_t *listed = cluster_member(&cluster, identity->member);
    bool is_retired = cluster_has_retired(&cluster, identity->member);
    if (!self->is_drained && (is_retired || (listed && cluster_is_drained(&cluster, listed)))) {
        self->is_drained = true;
        log_info("shard", "drained: this shard can be stopped for good, and %s deleted",
                 identity->directory);
    }
    bool is_listed = identity->role == ROLE_GATEWAY || is_retired ||
                     (listed && slice_is(listed->endpoint, self->endpoint.text));
    if (!self->has_joined || !is_listed)
        TRY(join(self, arena));
    if (identity->role == ROLE_SHARD && (listed || is_retired) && cluster.map_epoch &&
        cluster.deployment == identity->deployment) {
        exchange_t assign = EXCHANGE(SLOTS_ASSIGN, &cluster, NULL);
        assign.member = identity->member;
        TRY(client_ask(self->client, arena, &assign, ASK_TIMEOUT_MS, &self->problem));
    }
    self->handled_version = cluster.version;
    self->is_settled =
        cluster.version && is_listed && (identity->role != ROLE_SHARD || cluster.map_epoch);
    return ST_OK;
}

/* A follower whose group was new did not learn its deployment from the roster. */
static void wait_as_follower(membership_t *self, arena_t *arena) {
    identity_t *identity = self->identity;
    self->handled_version = 0;
    self->is_settled = self->is_settled || driver_is_in_sync(self->driver);
    cluster_t cluster = identity->deployment ? (cluster_t){0} : client_cluster(self->client, arena);
    if (cluster_member(&cluster, identity->member)) {
        identity->deployment = cluster.deployment;
        identity_save(identity, &self->problem);
    }
    thread_pause(self->thread, RETRY_MS);
}

static void run(void *context) {
    membership_t *self = context;
    arena_t arena = {0};
    int64_t warn_at_ms = clock_steady_ms() + WARN_AFTER_MS;
    while (!thread_should_stop(self->thread) && !self->has_failed) {
        arena_reset(&arena);
        if (self->driver && !driver_is_primary(self->driver)) {
            wait_as_follower(self, &arena);
            continue;
        }
        bool is_current =
            self->has_joined && client_cluster_version(self->client) == self->handled_version;
        status_t status = is_current ? ST_OK : apply_cluster(self, &arena);
        if (status == ST_OK && !self->driver) {
            client_pause_until_change(self->client, self->handled_version, self->thread);
        } else if (status == ST_OK) {
            /* A replica may also stop being the primary. */
            client_await_cluster(self->client, self->handled_version, CHECK_MS);
        } else if (status == ST_REFUSED || status == ST_MOVED ||
                   (status == ST_WRONG_SECRET && !self->has_joined)) {
            self->has_failed = true;
        } else {
            if (clock_steady_ms() >= warn_at_ms)
                log_rarely(LEVEL_WARNING, role_name(self->identity->role),
                           "waiting to join (see --join): %s", self->problem.detail);
            thread_pause(self->thread, RETRY_MS);
        }
    }
    arena_free(&arena);
}

membership_t *membership_start(client_t *client, identity_t *identity, const driver_t *driver,
                               const char *endpoint, bool replace_lost) {
    membership_t *self = memory_new(sizeof *self);
    self->client = client;
    self->identity = identity;
    self->driver = driver;
    snprintf(self->endpoint.text, sizeof self->endpoint.text, "%s", endpoint);
    self->replace_lost = replace_lost;
    thread_start(&self->thread, "sw-membership", run, self);
    return self;
}

void membership_ask_to_stop(membership_t *self) {
    if (self)
        thread_ask_to_stop(self->thread);
}

void membership_stop(membership_t **self_p) {
    membership_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    free(self);
    *self_p = NULL;
}

bool membership_is_settled(const membership_t *self) {
    return self->is_settled;
}

const problem_t *membership_failure(const membership_t *self) {
    return self->has_failed ? &self->problem : NULL;
}
