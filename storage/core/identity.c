#include "storage/core/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/file.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

enum { IDENTITY_MAX_BYTES = 4096 };

bool identity_exists(const char *directory) {
    return directory_has(directory, "identity");
}

static status_t take_lock(identity_t *self, arena_t *arena, problem_t *problem) {
    self->lock =
        open(path_join(arena, self->directory, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock < 0 || access(self->directory, W_OK) != 0)
        return problem_set(problem, ST_STORAGE, "cannot write to the data directory %s: %s",
                           self->directory, strerror(errno));
    if (flock(self->lock, LOCK_EX | LOCK_NB) != 0)
        return problem_set(problem, ST_STORAGE,
                           "the data directory %s is locked: another shortwire process is using "
                           "it. Stop that one, or give this one its own --data",
                           self->directory);
    return ST_OK;
}

slice_t identity_value_of(slice_t content, const char *name) {
    while (content.len) {
        slice_t line = slice_cut(&content, '\n');
        if (slice_is(slice_trim(slice_cut(&line, '=')), name))
            return slice_trim(line);
    }
    return (slice_t){0};
}

slice_t identity_add_checksum(arena_t *arena, slice_t content) {
    return arena_printf(arena, "%.*schecksum = %016" PRIx64 "\n", SLICE_ARG(content),
                        (uint64_t)XXH3_64bits(content.ptr, content.len));
}

/* True also without a checksum, which 0.1.0 neither writes nor keeps. */
static bool checksum_matches(slice_t content) {
    const char *line = memmem(content.ptr, content.len, "checksum =", strlen("checksum ="));
    uint64_t stored;
    return !line || (slice_to_id(identity_value_of(
                                     slice_skip(content, (size_t)(line - content.ptr)), "checksum"),
                                 &stored) &&
                     stored == XXH3_64bits(content.ptr, (size_t)(line - content.ptr)));
}

static status_t parse(identity_t *self, slice_t content, problem_t *problem) {
    bool is_intact = checksum_matches(content);
    self->lacks_checksum = !identity_value_of(content, "checksum").len;
    uint64_t format = 0, deployment = 0;
    bool is_newer =
        slice_to_u64(identity_value_of(content, "format"), &format) && format > FORMAT_VERSION;
    if (is_newer && !is_intact)
        return problem_set(problem, ST_CORRUPT,
                           "%s/identity says data format %" PRIu64 ", which is newer than this "
                           "version's, but it fails its checksum. " IDENTITY_REMEDY,
                           self->directory, format);
    if (is_newer)
        return problem_set(problem, ST_STORAGE,
                           "%s has data format %" PRIu64
                           ", which is newer than this version's %" PRIu64 ". "
                           "Run the newer shortwire that wrote it",
                           self->directory, format, FORMAT_VERSION);
    self->format = format;
    slice_t role = identity_value_of(content, "role");
    if (!is_intact || !format || !role.len ||
        !slice_to_id(identity_value_of(content, "deployment"), &deployment) ||
        !slice_to_id(identity_value_of(content, "member"), &self->member) || !self->member)
        return problem_set(problem, ST_CORRUPT, "%s/identity is damaged. " IDENTITY_REMEDY,
                           self->directory);
    if (!self->role)
        self->role = role_named(role);
    if (!slice_is(role, role_name(self->role)))
        return problem_set(problem, ST_STORAGE,
                           "%s belongs to the role %.*s, not %s. Give each role its own --data",
                           self->directory, SLICE_ARG(role), role_name(self->role));
    self->deployment = deployment;
    return ST_OK;
}

static status_t load(identity_t *self, arena_t *arena, problem_t *problem) {
    if (identity_exists(path_join(arena, self->directory, role_name(ROLE_DIRECTORY))))
        return problem_set(problem, ST_STORAGE,
                           "%s was made by serve, which keeps a subdirectory for each role. Give "
                           "--data one of those, or a new directory",
                           self->directory);
    TRY(directory_make(self->directory, problem));
    TRY(take_lock(self, arena, problem));
    slice_t content;
    status_t status = file_read(arena, path_join(arena, self->directory, "identity"),
                                IDENTITY_MAX_BYTES, &content, problem);
    if (status != ST_NOT_FOUND)
        return status == ST_OK ? parse(self, content, problem) : status;
    self->is_new = true;
    self->member = random_id();
    self->deployment = self->role == ROLE_DIRECTORY ? random_id() : 0;
    return ST_OK;
}

static status_t inspect(identity_t *self, arena_t *arena, problem_t *problem) {
    self->lock = open(path_join(arena, self->directory, "lock"), O_RDONLY | O_CLOEXEC);
    if (self->lock >= 0 && flock(self->lock, LOCK_SH | LOCK_NB) != 0)
        return problem_set(problem, ST_BUSY, "%s is in use", self->directory);
    slice_t content;
    TRY(file_read(arena, path_join(arena, self->directory, "identity"), IDENTITY_MAX_BYTES,
                  &content, problem));
    return parse(self, content, problem);
}

static identity_t *identity_new(const char *directory, role_t role,
                                status_t (*fill)(identity_t *, arena_t *, problem_t *),
                                problem_t *problem) {
    identity_t *self = memory_new(sizeof *self);
    *self = (identity_t){.directory = memory_new(strlen(directory) + 1), .role = role, .lock = -1};
    slice_copy_to(self->directory, slice_of(directory));
    arena_t arena = {0};
    if (fill(self, &arena, problem) != ST_OK)
        identity_close(&self);
    arena_free(&arena);
    return self;
}

identity_t *identity_open(const char *directory, role_t role, problem_t *problem) {
    return identity_new(directory, role, load, problem);
}

identity_t *identity_inspect(const char *directory, problem_t *problem) {
    return identity_new(directory, 0, inspect, problem);
}

void identity_close(identity_t **self_p) {
    identity_t *self = *self_p;
    if (!self)
        return;
    if (self->lock >= 0)
        close(self->lock);
    free(self->directory);
    free(self);
    *self_p = NULL;
}

static status_t save(identity_t *self, uint64_t format, problem_t *problem) {
    /* One thread may learn the deployment while another learns its version. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    arena_t arena = {0};
    pthread_mutex_lock(&mutex);
    format = MAX(format, self->format);
    slice_t content = arena_printf(&arena,
                                   "format = %" PRIu64 "\nrole = %s\ndeployment = %016" PRIx64
                                   "\nmember = %016" PRIx64 "\n",
                                   format, role_name(self->role), self->deployment, self->member);
    status_t status = file_replace(path_join(&arena, self->directory, "identity"),
                                   identity_add_checksum(&arena, content), problem);
    arena_free(&arena);
    if (status == ST_OK) {
        self->is_new = false;
        self->format = format;
    }
    pthread_mutex_unlock(&mutex);
    return status;
}

status_t identity_save(identity_t *self, problem_t *problem) {
    return save(self, DEPLOYMENT_V1, problem);
}

status_t identity_raise_format(identity_t *self, uint64_t format, problem_t *problem) {
    return format > version_or_first(self->format) ? save(self, format, problem) : ST_OK;
}
