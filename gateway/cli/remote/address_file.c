#include "gateway/cli/remote/address_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/http/listeners.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"

#define FILE_NAME "address"

enum { URL_MAX_BYTES = 64 };

struct address_file {
    arena_t arena;
    const char *path;
    int file;
};

static status_t write_and_lock(address_file_t *self, const char *url, problem_t *problem) {
    TRY(file_replace(self->path, arena_printf(&self->arena, "%s\n", url), problem));
    self->file = open(self->path, O_WRONLY | O_CLOEXEC);
    if (self->file < 0 || fcntl(self->file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0)
        return problem_set(problem, ST_STORAGE, "cannot lock %s: %s", self->path, strerror(errno));
    return ST_OK;
}

address_file_t *address_file_write(const char *directory, const char *listen) {
    address_file_t *self = memory_new(sizeof *self);
    self->path = path_join(&self->arena, directory, FILE_NAME);
    self->file = -1;
    problem_t problem;
    if (write_and_lock(self, listen_local_url(&self->arena, listen), &problem) != ST_OK) {
        log_warning("node", "commands will need --url and a key: %s", problem.detail);
        address_file_remove(&self);
    }
    return self;
}

void address_file_remove(address_file_t **self_p) {
    address_file_t *self = *self_p;
    if (!self)
        return;
    unlink(self->path);
    if (self->file >= 0)
        close(self->file);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static const char *read_if_locked(arena_t *arena, const char *directory) {
    int file = open(path_join(arena, directory, FILE_NAME), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct flock lock = {.l_type = F_RDLCK};
    char url[URL_MAX_BYTES];
    bool is_locked = fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    ssize_t len = is_locked ? read(file, url, sizeof url) : 0;
    close(file);
    return len > 0 ? arena_string(arena, slice_trim(slice_at(url, (size_t)len))) : NULL;
}

const char *address_file_read(arena_t *arena, const char *data) {
    const char *url = read_if_locked(arena, path_join(arena, data, role_name(ROLE_GATEWAY)));
    return url ? url : read_if_locked(arena, data);
}
