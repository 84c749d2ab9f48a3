/* Starting and stopping the actors of a process. */
#include <inttypes.h>

#include "actors/allocator/allocator.h"
#include "actors/analytics/analytics.h"
#include "actors/directory/directory.h"
#include "actors/replica/joining.h"
#include "actors/shard/shard.h"
#include "gateway/main/node/damaged_replica.h"
#include "gateway/main/node/replicas.h"
#include "gateway/main/node/state.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/log.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares that name */
#define EACH_LOCAL_ACTOR(actor, self)                                                              \
    for (local_actor_t *actor = (self)->local_actors;                                              \
         actor < (self)->local_actors + (self)->count; actor++)
/* NOLINTEND(bugprone-macro-parentheses) */

static const actor_t *const actors[ROLE_LIMIT] = {[ROLE_DIRECTORY] = &directory_actor,
                                                  [ROLE_SHARD] = &shard_actor,
                                                  [ROLE_ALLOCATOR] = &allocator_actor,
                                                  [ROLE_ANALYTICS] = &analytics_actor};

static status_t claim(node_t *self, local_actor_t *actor, const placement_t *placement) {
    actor->identity = identity_open(placement->path, placement->role, self->problem);
    if (!actor->identity)
        return self->problem->status;
    return joining_check(&(joining_t){actor->identity, &actor->state, .group = actor->group},
                         self->problem);
}

status_t local_actors_claim(node_t *self, const layout_t *layout) {
    self->local_actors = ARENA_ARRAY(&self->arena, local_actor_t, layout->count);
    while (self->count < layout->count) {
        const placement_t *placement = &layout->items[self->count];
        local_actor_t *actor = &self->local_actors[self->count];
        actor->group = replicas_group_of(self, placement->role, placement->path);
        self->count++;
        TRY(claim(self, actor, placement));
    }
    return ST_OK;
}

static status_t try_to_join(node_t *self, etcd_t *etcd, arena_t *scratch, void *joining) {
    return joining_try(joining, etcd, scratch, self->problem);
}

static status_t join_group(node_t *self, local_actor_t *actor) {
    position_t position = engine_position(actor->engine);
    joining_t joining = {actor->identity,
                         &actor->state,
                         actor->group,
                         position.epoch,
                         position.index > 0,
                         slice_of(self->advertised.text),
                         .recover_epoch = (uint64_t)self->settings->recover_epoch};
    status_t status = node_ask_etcd(self, try_to_join, &joining);
    actor->is_founder = joining.is_founder;
    return status;
}

static status_t bind_exposed(node_t *self, void *router) {
    addresses_t *addresses = &self->addresses;
    TRY(network_bind(router, &addresses->bind, self->problem));
    log_info("node", "other processes reach this one at %s", addresses->bind.text);
    if (addresses->advertised.text[0])
        self->advertised =
            endpoint_of_tcp(endpoint_host(&addresses->advertised), endpoint_port(&addresses->bind));
    network_advertise(self->network, &self->advertised);
    return ST_OK;
}

static status_t open_engine(node_t *self, local_actor_t *actor) {
    identity_t *identity = actor->identity;
    actor->engine = engine_open(actors[identity->role], identity, self->settings, actor->group[0],
                                clock_wall_ms(), self->problem);
    return actor->engine ? ST_OK : self->problem->status;
}

static status_t reopen_empty(node_t *self, local_actor_t *actor) {
    placement_t placement = {actor->identity->role,
                             arena_string(&self->arena, slice_of(actor->identity->directory))};
    identity_close(&actor->identity);
    TRY(damaged_replica_start_empty(self, placement.role, placement.path));
    TRY(claim(self, actor, &placement));
    return open_engine(self, actor);
}

static status_t open_actor(node_t *self, local_actor_t *actor) {
    status_t status = open_engine(self, actor);
    TRY(status == ST_CORRUPT && actor->group[0] ? reopen_empty(self, actor) : status);
    actor->router = network_router(self->network);
    if (!actor->router)
        return descriptors_exhausted(self->problem);
    return self->roles == FOR_ALL ? ST_OK : bind_exposed(self, actor->router);
}

status_t local_actors_open(node_t *self) {
    EACH_LOCAL_ACTOR(actor, self)
    if (actors[actor->identity->role])
        TRY(open_actor(self, actor));
    if (self->roles == FOR_ALL && self->addresses.bind.text[0]) {
        self->multiplexer_router = network_router(self->network);
        if (!self->multiplexer_router)
            return descriptors_exhausted(self->problem);
        TRY(bind_exposed(self, self->multiplexer_router));
    }
    /* The directory joins last, so that another serve that finds its group also finds the shards'.
     */
    for (size_t i = self->count; i-- > 0;)
        if (self->local_actors[i].group[0])
            TRY(join_group(self, &self->local_actors[i]));
    EACH_LOCAL_ACTOR(actor, self)
    if (actor->router)
        network_bind_member(self->network, actor->router, actor->identity->member);
    return ST_OK;
}

static status_t start_actor(node_t *self, local_actor_t *actor) {
    engine_follow_cluster(actor->engine, self->client);
    if (actor->group[0]) {
        driver_context_t context = {actor->engine,
                                    self->network,
                                    self->client,
                                    self->settings,
                                    actor->identity,
                                    slice_of(self->advertised.text),
                                    replicas_zone(self->settings, &self->arena)};
        actor->driver = driver_new(&context, &actor->state, self->problem);
        if (!actor->driver)
            return self->problem->status;
    }
    actor_memory_t memory = memory_plan_for_actor(&self->settings->memory, actor->identity->role);
    actor->shell = shell_start(actor->engine, actor->driver, &actor->router, memory.queue);
    return ST_OK;
}

status_t local_actors_start(node_t *self) {
    u64_list_t members = {0};
    EACH_LOCAL_ACTOR(actor, self) {
        if (actor->engine) {
            TRY(start_actor(self, actor));
            LIST_ADD(&self->arena, members) = actor->identity->member;
        }
    }
    if (self->multiplexer_router) {
        self->multiplexer = multiplexer_start(self->network, &self->multiplexer_router,
                                              members.items, members.count);
        if (!self->multiplexer)
            return descriptors_exhausted(self->problem);
    }
    EACH_LOCAL_ACTOR(actor, self)
    if (actor->identity->role != ROLE_DIRECTORY)
        actor->membership =
            membership_start(self->client, actor->identity, actor->driver, self->advertised.text,
                             strcmp(self->settings->replace_lost, "on") == 0);
    return ST_OK;
}

/* Stores the oldest program that the deployment admits as each directory's format, so that no older
 * one can open them again. */
static status_t adopt_version(node_t *self) {
    uint64_t minimum = client_minimum_program(self->client);
    if (minimum > program_version)
        return problem_set(
            self->problem, ST_REFUSED,
            "the deployment is at version %" PRIu64 ", and this process runs an older "
            "shortwire (version %" PRIu64 "). Upgrade shortwire here, and start it again",
            minimum, program_version);
    EACH_LOCAL_ACTOR(actor, self) {
        identity_t *identity = actor->identity;
        problem_t problem;
        /* A directory that has not joined may have been pointed at the wrong deployment. */
        bool has_joined = !actor->membership || membership_is_settled(actor->membership);
        if (has_joined && identity_raise_format(identity, minimum, &problem) != ST_OK)
            log_rarely(LEVEL_ERROR, role_name(identity->role),
                       "cannot store the deployment's version: %s", problem.detail);
    }
    return ST_OK;
}

status_t local_actors_check(node_t *self, bool *are_settled) {
    *are_settled = true;
    EACH_LOCAL_ACTOR(actor, self) {
        *are_settled &= !actor->driver || driver_is_in_sync(actor->driver);
        if (!actor->membership)
            continue;
        const problem_t *failure = membership_failure(actor->membership);
        if (failure)
            return problem_set(self->problem, ST_REFUSED, "%s cannot join: %s",
                               actor->identity->directory, failure->detail);
        *are_settled &= membership_is_settled(actor->membership);
    }
    return adopt_version(self);
}

void local_actors_leave_groups(node_t *self) {
    enum { CHECK_MS = 5 };
    int64_t until_ms = clock_steady_ms() + self->settings->failover_ms;
    EACH_LOCAL_ACTOR(actor, self)
    if (actor->driver)
        driver_leave(actor->driver);
    EACH_LOCAL_ACTOR(actor, self)
    while (actor->driver && !driver_has_left(actor->driver) && clock_steady_ms() < until_ms)
        clock_sleep_ms(CHECK_MS);
}

void local_actors_stop(node_t *self) {
    EACH_LOCAL_ACTOR(actor, self)
    membership_stop(&actor->membership);
    EACH_LOCAL_ACTOR(actor, self) {
        shell_stop(&actor->shell);
        driver_destroy(&actor->driver);
        network_close(&actor->router);
    }
    multiplexer_stop(&self->multiplexer);
    network_close(&self->multiplexer_router);
}

void local_actors_close(node_t *self) {
    EACH_LOCAL_ACTOR(actor, self) {
        engine_close(&actor->engine);
        identity_close(&actor->identity);
    }
}
