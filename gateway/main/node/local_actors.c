/* Starting and stopping the actors of a process. */
#include <inttypes.h>

#include "actors/allocator/allocator.h"
#include "actors/analytics/analytics.h"
#include "actors/directory/directory.h"
#include "actors/replica/joining.h"
#include "actors/shard/shard.h"
#include "gateway/main/node/healing.h"
#include "gateway/main/node/replicas.h"
#include "gateway/main/node/state.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/log.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares that name */
#define EACH_RESIDENT(resident, self)                                                              \
    for (resident_t *resident = (self)->residents; resident < (self)->residents + (self)->count;   \
         resident++)
/* NOLINTEND(bugprone-macro-parentheses) */

static const actor_t *const actors[ROLE_LIMIT] = {[ROLE_DIRECTORY] = &directory_actor,
                                                  [ROLE_SHARD] = &shard_actor,
                                                  [ROLE_ALLOCATOR] = &allocator_actor,
                                                  [ROLE_ANALYTICS] = &analytics_actor};

static status_t claim(node_t *self, resident_t *resident, const placement_t *placement) {
    resident->identity = identity_open(placement->path, placement->role, self->problem);
    if (!resident->identity)
        return self->problem->status;
    return enrolment_check(
        &(enrolment_t){resident->identity, &resident->standing, .group = resident->group},
        self->problem);
}

status_t residents_claim(node_t *self, const layout_t *layout) {
    self->residents = ARENA_ARRAY(&self->arena, resident_t, layout->count);
    while (self->count < layout->count) {
        const placement_t *placement = &layout->items[self->count];
        resident_t *resident = &self->residents[self->count];
        resident->group = replicas_group_of(self->roles, self->settings, placement->role,
                                            placement->path, &self->arena);
        self->count++;
        TRY(claim(self, resident, placement));
    }
    return ST_OK;
}

static status_t enrol(node_t *self, resident_t *resident) {
    position_t position = engine_position(resident->engine);
    enrolment_t enrolment = {resident->identity,
                             &resident->standing,
                             resident->group,
                             position.epoch,
                             position.index > 0,
                             slice_of(self->advertised.text),
                             .recover_epoch = (uint64_t)self->settings->recover_epoch};
    etcd_t *etcd = etcd_new(self->settings);
    status_t status;
    do {
        arena_t arena = {0};
        status = enrolment_try(&enrolment, etcd, &arena, self->problem);
        arena_free(&arena);
    } while (node_await_etcd(self, status));
    etcd_destroy(&etcd);
    resident->is_founder = enrolment.is_founder;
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

static status_t open_engine(node_t *self, resident_t *resident) {
    identity_t *identity = resident->identity;
    resident->engine = engine_open(actors[identity->role], identity, self->settings,
                                   resident->group[0], clock_wall_ms(), self->problem);
    return resident->engine ? ST_OK : self->problem->status;
}

static status_t reopen_empty(node_t *self, resident_t *resident) {
    placement_t placement = {resident->identity->role,
                             arena_string(&self->arena, slice_of(resident->identity->directory))};
    identity_close(&resident->identity);
    TRY(healing_start_empty(self, placement.role, placement.path));
    TRY(claim(self, resident, &placement));
    return open_engine(self, resident);
}

static status_t open_actor(node_t *self, resident_t *resident) {
    status_t status = open_engine(self, resident);
    TRY(status == ST_CORRUPT && resident->group[0] ? reopen_empty(self, resident) : status);
    resident->router = network_router(self->network);
    if (!resident->router)
        return descriptors_exhausted(self->problem);
    return self->roles == FOR_ALL ? ST_OK : bind_exposed(self, resident->router);
}

status_t residents_open(node_t *self) {
    EACH_RESIDENT(resident, self)
    if (actors[resident->identity->role])
        TRY(open_actor(self, resident));
    if (self->roles == FOR_ALL && self->addresses.bind.text[0]) {
        self->relay_router = network_router(self->network);
        if (!self->relay_router)
            return descriptors_exhausted(self->problem);
        TRY(bind_exposed(self, self->relay_router));
    }
    /* The directory goes last, so that a serve that finds its group finds the shards' too. */
    for (size_t i = self->count; i-- > 0;)
        if (self->residents[i].group[0])
            TRY(enrol(self, &self->residents[i]));
    EACH_RESIDENT(resident, self)
    if (resident->router)
        network_bind_member(self->network, resident->router, resident->identity->member);
    return ST_OK;
}

static status_t start_actor(node_t *self, resident_t *resident) {
    engine_follow_cluster(resident->engine, self->client);
    if (resident->group[0]) {
        driver_parts_t parts = {resident->engine,
                                self->network,
                                self->client,
                                self->settings,
                                resident->identity,
                                slice_of(self->advertised.text),
                                replicas_zone(self->settings, &self->arena)};
        resident->driver = driver_new(&parts, &resident->standing, self->problem);
        if (!resident->driver)
            return self->problem->status;
    }
    resident->shell = shell_start(resident->engine, resident->driver, &resident->router);
    return ST_OK;
}

status_t residents_start(node_t *self) {
    u64_list_t members = {0};
    EACH_RESIDENT(resident, self) {
        if (resident->engine) {
            TRY(start_actor(self, resident));
            LIST_ADD(&self->arena, members) = resident->identity->member;
        }
    }
    if (self->relay_router) {
        self->relay = relay_start(self->network, &self->relay_router, members.items, members.count);
        if (!self->relay)
            return descriptors_exhausted(self->problem);
    }
    EACH_RESIDENT(resident, self)
    if (resident->identity->role != ROLE_DIRECTORY)
        resident->membership = membership_start(self->client, resident->identity, resident->driver,
                                                self->advertised.text,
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
    EACH_RESIDENT(resident, self) {
        identity_t *identity = resident->identity;
        problem_t problem;
        /* A directory that has not joined may have been pointed at the wrong deployment. */
        bool has_joined = !resident->membership || membership_is_settled(resident->membership);
        if (has_joined && identity_raise_format(identity, minimum, &problem) != ST_OK)
            log_rarely(LEVEL_ERROR, role_name(identity->role),
                       "cannot store the deployment's version: %s", problem.detail);
    }
    return ST_OK;
}

status_t residents_check(node_t *self, bool *are_settled) {
    *are_settled = true;
    EACH_RESIDENT(resident, self) {
        *are_settled &= !resident->driver || driver_is_in_sync(resident->driver);
        if (!resident->membership)
            continue;
        const problem_t *failure = membership_failure(resident->membership);
        if (failure)
            return problem_set(self->problem, ST_REFUSED, "%s cannot join: %s",
                               resident->identity->directory, failure->detail);
        *are_settled &= membership_is_settled(resident->membership);
    }
    return adopt_version(self);
}

void residents_leave_groups(node_t *self) {
    enum { CHECK_MS = 5 };
    int64_t until_ms = clock_steady_ms() + self->settings->failover_ms;
    EACH_RESIDENT(resident, self)
    if (resident->driver)
        driver_leave(resident->driver);
    EACH_RESIDENT(resident, self)
    while (resident->driver && !driver_has_left(resident->driver) && clock_steady_ms() < until_ms)
        clock_sleep_ms(CHECK_MS);
}

void residents_stop(node_t *self) {
    EACH_RESIDENT(resident, self)
    membership_stop(&resident->membership);
    EACH_RESIDENT(resident, self) {
        shell_stop(&resident->shell);
        driver_destroy(&resident->driver);
        network_close(&resident->router);
    }
    relay_stop(&self->relay);
    network_close(&self->relay_router);
}

void residents_close(node_t *self) {
    EACH_RESIDENT(resident, self) {
        engine_close(&resident->engine);
        identity_close(&resident->identity);
    }
}
