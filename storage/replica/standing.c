#include "storage/replica/standing.h"

#include <inttypes.h>

#include "proto/base/file.h"
#include "storage/core/identity.h"

#define FILE_NAME "replica"

enum { FILE_MAX_BYTES = 4096 };

static bool parse(slice_t content, standing_t *self) {
    slice_t group = identity_value_of(content, "group");
    if (!group_name_is_valid(group))
        return false;
    slice_copy_to(self->group, group);
    return slice_to_id(identity_value_of(content, "replica"), &self->id) && self->id &&
           slice_to_u64(identity_value_of(content, "epoch"), &self->epoch) &&
           slice_to_u64(identity_value_of(content, "starts"), &self->starts);
}

status_t standing_load(const char *directory, standing_t *self, problem_t *problem) {
    arena_t arena = {0};
    slice_t content;
    *self = (standing_t){0};
    status_t status = file_read(&arena, path_join(&arena, directory, FILE_NAME), FILE_MAX_BYTES,
                                &content, problem);
    if (status == ST_OK && !parse(content, self))
        status = problem_set(
            problem, ST_CORRUPT,
            "%s/" FILE_NAME
            " is damaged. If the group has another replica, start this one on an empty directory",
            directory);
    arena_free(&arena);
    return status == ST_NOT_FOUND ? ST_OK : status;
}

status_t standing_save(const char *directory, const standing_t *self, problem_t *problem) {
    arena_t arena = {0};
    slice_t content = arena_printf(
        &arena, "group = %s\nreplica = %016" PRIx64 "\nepoch = %" PRIu64 "\nstarts = %" PRIu64 "\n",
        self->group, self->id, self->epoch, self->starts);
    status_t status = file_replace(path_join(&arena, directory, FILE_NAME), content, problem);
    arena_free(&arena);
    return status;
}
