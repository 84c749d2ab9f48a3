#include "actors/replica/checkpoint_download.h"

#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/log.h"
#include "proto/base/thread.h"
#include "storage/backup/files.h"
#include "storage/core/view.h"

enum {
    TIMEOUT_MS = 20000,
    PAUSE_AFTER_FAILURE_MS = 1000,
    PAUSE_AFTER_DAMAGE_MS = 10000,
    CACHE_MB = 8
};

struct download {
    client_t *client;
    const identity_t *identity;
    uint64_t source;
    store_merge_fn *merge;
    thread_t *thread;
    arena_t arena;
    const char *directory, *path; /* the second is the database in the first */
    checkpoint_request_t request;
    bool is_whole;
    atomic_bool has_ended;
};

static status_t ask(const download_t *self, arena_t *arena, exchange_t *exchange,
                    int64_t timeout_ms, problem_t *problem) {
    exchange->member = self->identity->member;
    exchange->replica = self->source;
    return client_ask(self->client, arena, exchange, timeout_ms, problem);
}

static status_t fetch_chunk(const void *source, uint64_t offset, arena_t *arena, slice_t *chunk,
                            problem_t *problem) {
    const download_t *self = source;
    if (thread_should_stop(self->thread))
        return problem_set(problem, ST_BUSY, "the process is stopping");
    checkpoint_request_t request = {self->request.id, self->request.name, .offset = offset};
    file_chunk_t reply;
    TRY(ask(self, arena, &EXCHANGE(CHECKPOINT_READ, &request, &reply), TIMEOUT_MS, problem));
    *chunk = reply.content;
    return ST_OK;
}

static status_t fetch_file(download_t *self, slice_t name, problem_t *problem) {
    arena_t *arena = &self->arena;
    if (!name.len || name.ptr[0] == '.' || slice_has(name, '/') || slice_has(name, '\0'))
        return problem_set(problem, ST_BAD_MESSAGE, "the checkpoint names a file outside it");
    store_file_t file;
    self->request.name = name;
    TRY(ask(self, arena, &EXCHANGE(CHECKPOINT_SUM, &self->request, &file), TIMEOUT_MS, problem));
    return file_receive(path_join(arena, self->path, arena_string(arena, name)), &file, fetch_chunk,
                        self, problem);
}

static status_t fetch_all(download_t *self, problem_t *problem) {
    checkpoint_t checkpoint;
    TRY(path_remove(self->directory, problem));
    TRY(directory_make(self->path, problem));
    TRY(ask(self, &self->arena, &EXCHANGE(CHECKPOINT_MAKE, &self->request, &checkpoint), TIMEOUT_MS,
            problem));
    if (checkpoint.format > FORMAT_VERSION)
        return problem_set(problem, ST_STORAGE,
                           "the primary's data has a newer format; upgrade this process");
    for (size_t i = 0; i < checkpoint.files.count; i++)
        TRY(fetch_file(self, checkpoint.files.items[i].name, problem));
    return ST_OK;
}

static status_t read_family(const download_t *self, const view_t *view, family_t family) {
    cursor_t *cursor = cursor_open(view, family, (key_range_t){0}, SCAN_FORWARD);
    for (slice_t key, value;
         !thread_should_stop(self->thread) && cursor_next(cursor, &key, &value);)
        continue;
    return cursor_close(&cursor);
}

/* The primary may have damage that it has not found yet. Reading every row checks every block, so
 * such a copy never takes the place of this replica's own data. */
static status_t verify(download_t *self, problem_t *problem) {
    store_options_t options = {.cache_mb = CACHE_MB, .merge = self->merge};
    store_t *store = store_open_to_read(self->directory, &options, problem);
    view_t view = {.store = store, .arena = &self->arena, .problem = problem};
    status_t status = store ? ST_OK : problem->status;
    for (family_t family = 0; status == ST_OK && family < FAMILY_COUNT; family++)
        status = read_family(self, &view, family);
    store_close(&store);
    return status;
}

static void run(void *context) {
    download_t *self = context;
    problem_t problem;
    status_t status = fetch_all(self, &problem);
    ask(self, &self->arena, &EXCHANGE(CHECKPOINT_DROP, &self->request, NULL),
        PAUSE_AFTER_FAILURE_MS, NULL);
    if (status == ST_OK)
        status = verify(self, &problem);
    self->is_whole = status == ST_OK;
    if (!self->is_whole && !thread_should_stop(self->thread)) {
        log_rarely(LEVEL_WARNING, role_name(self->identity->role),
                   "cannot load the primary's checkpoint: %s", problem.detail);
        thread_pause(self->thread,
                     status == ST_CORRUPT ? PAUSE_AFTER_DAMAGE_MS : PAUSE_AFTER_FAILURE_MS);
    }
    self->has_ended = true;
}

download_t *download_start(client_t *client, const identity_t *identity, uint64_t source,
                           store_merge_fn *merge) {
    download_t *self = memory_new(sizeof *self);
    *self = (download_t){client, identity, source, merge, .request.id = (uint64_t)clock_wall_us()};
    self->directory = path_join(&self->arena, identity->directory, "db.incoming");
    self->path = path_join(&self->arena, self->directory, "db");
    thread_start(&self->thread, "sw-download", run, self);
    return self;
}

void download_stop(download_t **self_p) {
    download_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    path_remove(self->directory, &(problem_t){0});
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

bool download_has_ended(const download_t *self, const char **path) {
    if (!self->has_ended)
        return false;
    *path = self->is_whole ? self->path : NULL;
    return true;
}
