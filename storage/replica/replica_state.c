#include "storage/replica/replica_state.h"

#include <inttypes.h>

#include "proto/base/file.h"
#include "storage/core/identity.h"

#define IN_GROUP_FILE "in-group"

enum { FILE_MAX_BYTES = 4096 };

static slice_t render(arena_t *arena, const replica_state_t *self) {
    return arena_printf(
        arena, "group = %s\nreplica = %016" PRIx64 "\nepoch = %" PRIu64 "\nstarts = %" PRIu64 "\n",
        self->group, self->id, self->epoch, self->starts);
}

/* 0.1.0 wrote no checksum. */
static bool parse(arena_t *arena, slice_t content, replica_state_t *self) {
    slice_t group = identity_value_of(content, "group");
    if (!group_name_is_valid(group))
        return false;
    slice_copy_to(self->group, group);
    return slice_to_id(identity_value_of(content, "replica"), &self->id) && self->id &&
           slice_to_u64(identity_value_of(content, "epoch"), &self->epoch) &&
           slice_to_u64(identity_value_of(content, "starts"), &self->starts) &&
           (slice_equal(content, identity_add_checksum(arena, render(arena, self))) ||
            slice_equal(content, render(arena, self)));
}

status_t replica_state_load(const char *directory, replica_state_t *self, problem_t *problem) {
    arena_t arena = {0};
    slice_t content;
    *self = (replica_state_t){0};
    status_t status = file_read(&arena, path_join(&arena, directory, REPLICA_STATE_FILE),
                                FILE_MAX_BYTES, &content, problem);
    bool is_lost = status == ST_NOT_FOUND && directory_has(directory, IN_GROUP_FILE);
    if (is_lost || (status == ST_OK && !parse(&arena, content, self))) {
        *self = (replica_state_t){0};
        status = problem_set(problem, ST_CORRUPT, "%s/" REPLICA_STATE_FILE " is %s", directory,
                             is_lost ? "missing" : "damaged");
    }
    arena_free(&arena);
    return status == ST_NOT_FOUND ? ST_OK : status;
}

status_t replica_state_save(const char *directory, const replica_state_t *self,
                            problem_t *problem) {
    arena_t arena = {0};
    const char *in_group = path_join(&arena, directory, IN_GROUP_FILE);
    status_t status = file_replace(path_join(&arena, directory, REPLICA_STATE_FILE),
                                   identity_add_checksum(&arena, render(&arena, self)), problem);
    if (status == ST_OK && self->epoch && !path_exists(in_group))
        status = file_replace(in_group, SLICE(""), problem);
    arena_free(&arena);
    return status;
}

status_t replica_state_forget(const char *directory, problem_t *problem) {
    arena_t arena = {0};
    status_t status = path_remove(path_join(&arena, directory, REPLICA_STATE_FILE), problem);
    if (status == ST_OK)
        status = path_remove(path_join(&arena, directory, IN_GROUP_FILE), problem);
    arena_free(&arena);
    return status;
}
