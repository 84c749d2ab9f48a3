#include "actors/replica/joining.h"

#include <inttypes.h>

#include "proto/base/log.h"
#include "proto/base/random.h"

status_t joining_check(const joining_t *self, problem_t *problem) {
    const replica_state_t *state = self->state;
    TRY(replica_state_load(self->identity->directory, self->state, problem));
    if (state->epoch && strcmp(state->group, self->group) != 0)
        return problem_set(problem, ST_BAD_REQUEST,
                           "%s is a replica in the group %s, so it needs --etcd and the same "
                           "--group as before. To run "
                           "without replicas again, restore a backup",
                           self->identity->directory, state->group);
    return ST_OK;
}

/* The replica then begins the next epoch, as after any start. */
static status_t create_group(const joining_t *self, etcd_t *etcd, arena_t *arena,
                             const roster_t *known, uint64_t epoch, problem_t *problem) {
    const identity_t *identity = self->identity;
    replica_t only = {self->state->id, self->endpoint, .starts = self->state->starts,
                      .is_in_sync = true};
    roster_t first = {identity->role,
                      slice_of(self->group),
                      identity->member,
                      identity->deployment,
                      epoch,
                      known->version + 1,
                      only.id,
                      {&only, 1},
                      .removed = known->removed};
    return rosters_swap(etcd, arena, known, &first, problem);
}

static status_t recover(const joining_t *self, etcd_t *etcd, arena_t *arena, const roster_t *known,
                        problem_t *problem) {
    const identity_t *identity = self->identity;
    if (!self->has_data || (known->member && known->member != identity->member))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--recover-epoch: %s does not hold the data of the group %s",
                           identity->directory, self->group);
    if (self->recover_epoch <= self->log_epoch)
        return problem_set(problem, ST_BAD_REQUEST,
                           "--recover-epoch must be above %" PRIu64 ", which %s has reached",
                           self->log_epoch, identity->directory);
    TRY(create_group(self, etcd, arena, known, self->recover_epoch, problem));
    log_warning(role_name(identity->role),
                "the group %s begins anew from this replica's data, at epoch %" PRIu64, self->group,
                self->recover_epoch);
    return ST_OK;
}

static status_t join_group(const joining_t *self, const roster_t *roster, problem_t *problem) {
    identity_t *identity = self->identity;
    if (roster_replica(roster, self->state->id))
        return ST_OK;
    if (self->has_data)
        return problem_set(problem, ST_BAD_REQUEST,
                           "the %s group %s exists already, and %s holds other data. A new replica "
                           "starts on an empty "
                           "directory, after the one that has the data; another deployment needs "
                           "another --etcd-prefix",
                           role_name(identity->role), self->group, identity->directory);
    identity->member = roster->member;
    identity->deployment = roster->deployment;
    return identity_save(identity, problem);
}

status_t joining_try(joining_t *self, etcd_t *etcd, arena_t *arena, problem_t *problem) {
    replica_state_t *state = self->state;
    const char *directory = self->identity->directory;
    if (state->epoch && state->epoch >= self->recover_epoch)
        return ST_OK;
    /* The state is saved first, so that a founder that crashes recognises the roster as its own. */
    if (strcmp(state->group, self->group) != 0) {
        *state = (replica_state_t){.id = random_id()};
        slice_copy_to(state->group, slice_head(slice_of(self->group), GROUP_NAME_MAX_BYTES));
        TRY(replica_state_save(directory, state, problem));
    }
    roster_t roster;
    status_t status =
        rosters_get(etcd, arena, self->identity->role, slice_of(self->group), &roster, problem);
    if (status != ST_NOT_FOUND)
        TRY(status);
    if (self->recover_epoch > roster.epoch)
        TRY(recover(self, etcd, arena, &roster, problem));
    else if (!state->epoch)
        TRY(roster.epoch ? join_group(self, &roster, problem)
                         : create_group(self, etcd, arena, &roster, self->log_epoch, problem));
    self->is_founder = !state->epoch && (!roster.epoch || self->recover_epoch > roster.epoch ||
                                         roster.primary == state->id);
    state->epoch = state->epoch ? state->epoch : 1;
    return replica_state_save(directory, state, problem);
}
