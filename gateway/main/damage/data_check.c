#include "gateway/main/damage/data_check.h"

#include "gateway/cli/remote/secrets.h"
#include "gateway/cli/terminal/terminal.h"
#include "gateway/clicks/spool.h"
#include "gateway/main/data_layout.h"
#include "proto/base/file.h"
#include "storage/replica/replica_state.h"

static status_t count_fault(inspection_t *inspection) {
    terminal_print("%s", inspection->problem->detail);
    inspection->faults++;
    return ST_OK;
}

static status_t check_gateway(inspection_t *inspection, const char *path) {
    text_list_t damaged = {0};
    TRY(spool_inspect(path_join(inspection->arena, path, "spool"), inspection->arena, &damaged,
                      inspection->problem));
    terminal_print("%s: a gateway has no store to check", path);
    for (size_t i = 0; i < damaged.count; i++)
        terminal_print("  Note: %s is torn or damaged. The gateway delivers its intact clicks, and "
                       "keeps the file",
                       damaged.items[i].ptr);
    return ST_OK;
}

static status_t check_actor(inspection_t *inspection, const char *root,
                            const identity_t *identity) {
    const char *path = identity->directory;
    problem_t *problem = inspection->problem;
    replica_state_t state;
    status_t status = replica_state_load(path, &state, problem);
    TRY(status == ST_CORRUPT ? count_fault(inspection) : status);
    uint64_t faults = inspection->faults;
    TRY(inspect_store(inspection, path, identity));
    if (inspection->faults > faults || state.id)
        return ST_OK;
    status = check_store_age(identity, root, problem);
    return status == ST_CORRUPT ? count_fault(inspection) : status;
}

static status_t check_role(inspection_t *inspection, const char *root, const char *path) {
    problem_t *problem = inspection->problem;
    identity_t *identity = identity_inspect(path, problem);
    if (!identity && problem->status == ST_BUSY)
        return problem_set(problem, ST_BUSY,
                           "%s is in use. Stop its process first, or run `shortwire backup`, which "
                           "makes the same check on a copy",
                           path);
    if (!identity && problem->status == ST_NOT_FOUND)
        problem_set(problem, ST_CORRUPT, "%s/identity is missing. " IDENTITY_REMEDY, path);
    if (!identity)
        return problem->status == ST_CORRUPT ? count_fault(inspection) : problem->status;
    status_t status = identity->role == ROLE_GATEWAY ? check_gateway(inspection, path)
                                                     : check_actor(inspection, root, identity);
    identity_close(&identity);
    return status;
}

/* These may be kept elsewhere, and only their form can be checked. */
static void check_secrets(inspection_t *inspection, const char *root) {
    arena_t *arena = inspection->arena;
    problem_t *problem = inspection->problem;
    const char *secret = path_join(arena, root, SECRET_FILE);
    const char *admin_key = path_join(arena, root, ADMIN_KEY_FILE);
    slice_t unused;
    if (!path_exists(secret) && path_exists(admin_key))
        terminal_print("Note: there is no %s. A start needs it, or a --secret-file", secret);
    else if (path_exists(secret) && secret_load(secret, false, arena, &unused, problem) != ST_OK)
        count_fault(inspection);
    if (path_exists(admin_key) &&
        admin_key_load(admin_key, false, arena, &unused, problem) != ST_OK)
        count_fault(inspection);
}

status_t data_check(inspection_t *inspection, const char *root) {
    text_list_t paths;
    TRY(layout_list_stopped(root, inspection->arena, &paths, inspection->problem));
    for (size_t i = 0; i < paths.count; i++)
        TRY(check_role(inspection, root, paths.items[i].ptr));
    check_secrets(inspection, root);
    text_list_t missing = layout_list_missing(root, &inspection->cluster, inspection->arena);
    for (size_t i = 0; i < missing.count; i++)
        terminal_print("%s", missing.items[i].ptr);
    inspection->faults += missing.count;
    return ST_OK;
}
