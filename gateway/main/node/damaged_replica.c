#include "gateway/main/node/damaged_replica.h"

#include "gateway/main/node/replicas.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/client/etcd/rosters.h"
#include "storage/core/sync_marker.h"
#include "storage/replica/quarantine.h"

/* A role's directory, and what can still be read of it. */
typedef struct {
    role_t role;
    const char *path, *group;
    replica_state_t state;
    problem_t state_problem, identity_problem;
    uint64_t member; /* 0 if it is not known */
    roster_t roster; /* zeroed if etcd has none */
} replica_directory_t;

static replica_directory_t inspect(node_t *node, role_t role, const char *path) {
    replica_directory_t self = {role, path, .group = replicas_group_of(node, role, path)};
    self.state_problem.status = replica_state_load(path, &self.state, &self.state_problem);
    identity_t *identity = identity_inspect(path, &self.identity_problem);
    if (identity) {
        self.identity_problem.status = ST_OK;
        self.member = identity->member;
    }
    identity_close(&identity);
    return self;
}

static bool was_replica(const replica_directory_t *self) {
    return self->state_problem.status == ST_CORRUPT ||
           (self->state.epoch && strcmp(self->state.group, self->group) == 0);
}

static status_t read_roster(node_t *node, etcd_t *etcd, arena_t *scratch, void *context) {
    replica_directory_t *self = context;
    status_t status =
        rosters_get(etcd, scratch, self->role, slice_of(self->group), &self->roster, node->problem);
    self->roster = roster_copy(&node->arena, &self->roster);
    return status == ST_NOT_FOUND ? ST_OK : status;
}

static bool is_here(const node_t *node, const replica_t *replica) {
    const addresses_t *own = &node->addresses;
    endpoint_t endpoint =
        endpoint_of_tcp(endpoint_host(&own->advertised), endpoint_port(&own->bind));
    return slice_is(replica->endpoint, endpoint.text);
}

static bool is_listed_here(const node_t *node, const roster_t *roster) {
    for (size_t i = 0; i < roster->replicas.count; i++)
        if (is_here(node, &roster->replicas.items[i]))
            return true;
    return false;
}

static bool has_other_copy(const node_t *node, const replica_directory_t *self) {
    const replica_list_t *all = &self->roster.replicas;
    for (const replica_t *each = all->items; each < all->items + all->count; each++)
        if (each->is_in_sync && each->id != self->state.id && !is_here(node, each))
            return true;
    return false;
}

static bool is_recovering(const node_t *node, const replica_directory_t *self) {
    return (uint64_t)node->settings->recover_epoch > self->roster.epoch;
}

/* The layout recognises directories by their identity files, so this one gets its file now. */
static status_t make_empty_store(const node_t *node, const replica_directory_t *self) {
    identity_t *identity = identity_open(self->path, self->role, node->problem);
    if (!identity)
        return node->problem->status;
    identity->member = self->roster.member;
    identity->deployment = self->roster.deployment;
    /* `data` also resets the copy of the marker, which would call this database an older one. */
    store_t *store = store_open(
        identity, &(store_options_t){.cache_mb = 1, .data = node->settings->data}, node->problem);
    status_t status = store ? ST_OK : node->problem->status;
    store_close(&store);
    identity_close(&identity);
    return status;
}

static status_t start_empty(node_t *node, const replica_directory_t *self,
                            const problem_t *damage) {
    const char *kept = NULL;
    if (quarantine_take_all(self->path, clock_wall_ms(), &node->arena, &kept, node->problem) !=
            ST_OK ||
        make_empty_store(node, self) != ST_OK)
        return problem_set(node->problem, node->problem->status,
                           "%s is damaged, and cannot be started empty: %s", self->path,
                           node->problem->detail);
    log_error(role_name(self->role),
              "this replica starts empty and loads its data from the others%s%s. The cause: %.*s",
              kept ? "; its files are kept in " : "", kept ? kept : "",
              SLICE_ARG(quarantine_cause(damage)));
    return ST_OK;
}

static status_t heal(node_t *node, replica_directory_t *self, problem_t damage) {
    TRY(node_ask_etcd(node, read_roster, self));
    bool is_same_group = !self->member || self->member == self->roster.member ||
                         roster_replica(&self->roster, self->state.id);
    if (is_recovering(node, self) && self->state_problem.status == ST_CORRUPT)
        return replica_state_forget(self->path, node->problem);
    if (!is_recovering(node, self) && is_same_group && has_other_copy(node, self))
        return start_empty(node, self, &damage);
    return problem_set(node->problem, ST_CORRUPT,
                       "%.*s. No other replica is in sync, so nothing was changed. %s start with "
                       "--recover-epoch",
                       SLICE_ARG(quarantine_cause(&damage)),
                       self->state_problem.status == ST_CORRUPT
                           ? "To go on from this one's data,"
                           : "Run `shortwire repair --last-replica --data DIR`, and then");
}

status_t damaged_replica_start_empty(node_t *node, role_t role, const char *path) {
    problem_t damage = *node->problem;
    replica_directory_t self = inspect(node, role, path);
    return was_replica(&self) ? heal(node, &self, damage) : damage.status;
}

static status_t check_small_files(node_t *node, replica_directory_t *self) {
    status_t identity = self->identity_problem.status;
    if (!was_replica(self) || identity == ST_BUSY)
        return ST_OK;
    if (identity == ST_CORRUPT || identity == ST_NOT_FOUND)
        return heal(node, self, self->identity_problem);
    return self->state_problem.status == ST_CORRUPT ? heal(node, self, self->state_problem) : ST_OK;
}

static bool was_drained(node_t *node, const replica_directory_t *self) {
    const char *data = node->settings->data;
    marker_t marker;
    marker_load(marker_copy_path(&node->arena, data, self->path), &marker, &(problem_t){0});
    cluster_t cluster =
        layout_read_cluster(path_join(&node->arena, data, role_name(ROLE_DIRECTORY)), &node->arena);
    const member_t *listed = cluster_member(&cluster, marker.member);
    return cluster_has_retired(&cluster, marker.member) ||
           (listed && cluster_is_drained(&cluster, listed));
}

/* A subdirectory that was moved to a role command is listed at that one's address. If this does
 * nothing, the layout says what is missing. */
static status_t replace_missing(node_t *node, replica_directory_t *self) {
    if (self->role == ROLE_SHARD && was_drained(node, self))
        return ST_OK;
    problem_t damage;
    problem_set(&damage, ST_CORRUPT, "%s is missing or empty", self->path);
    TRY(node_ask_etcd(node, read_roster, self));
    bool may_replace = !is_recovering(node, self) && is_listed_here(node, &self->roster) &&
                       has_other_copy(node, self);
    return may_replace ? start_empty(node, self, &damage) : ST_OK;
}

static role_t role_of_subdirectory(const char *name) {
    for (role_t role = ROLE_DIRECTORY; role < ROLE_GATEWAY; role++)
        if (role == ROLE_SHARD ? slice_starts_with(slice_of(name), SLICE("shard-"))
                               : strcmp(name, role_name(role)) == 0)
            return role;
    return 0;
}

/* `listing` has an entry for each subdirectory to look at. */
static status_t check_subdirectories(node_t *node, const char *listing, bool have_held_data) {
    entry_list_t entries;
    directory_list(&node->arena, listing, &entries, &(problem_t){0});
    for (const entry_t *entry = entries.items; entry < entries.items + entries.count; entry++) {
        role_t role = role_of_subdirectory(entry->name);
        if (!role || strchr(entry->name, '.'))
            continue;
        const char *path = path_join(&node->arena, node->settings->data, entry->name);
        replica_directory_t self = inspect(node, role, path);
        if (!have_held_data)
            TRY(check_small_files(node, &self));
        else if (self.identity_problem.status == ST_NOT_FOUND && !directory_has(path, "db"))
            TRY(replace_missing(node, &self));
    }
    return ST_OK;
}

status_t damaged_replicas_reset(node_t *node) {
    const char *data = node->settings->data;
    if (!node->settings->etcd[0] || !(node->roles & FOR_ACTORS) || !data[0])
        return ST_OK;
    if (node->roles != FOR_ALL) {
        replica_directory_t self = inspect(node, (role_t)__builtin_ctz(node->roles), data);
        return check_small_files(node, &self);
    }
    TRY(check_subdirectories(node, data, false));
    return check_subdirectories(node, path_join(&node->arena, data, MARKER_COPIES), true);
}
