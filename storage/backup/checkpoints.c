#include "storage/backup/checkpoints.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "storage/core/store_internal.h"

typedef struct {
    uint64_t id; /* 0 while this entry is unused */
    int64_t used_at_ms;
    arena_t arena;
    const char *path;
    store_file_list_t files;
} held_t;

struct checkpoints {
    arena_t arena;
    const char *folder;
    const char *note_path;
    _Atomic int64_t last_backup_s;
    atomic_uint count;
    pthread_mutex_t mutex;
    held_t held[CHECKPOINTS_MAX];
};

static void remove_or_warn(const char *path) {
    problem_t problem;
    if (path_remove(path, &problem) != ST_OK)
        log_warning("backup", "%s", problem.detail);
}

checkpoints_t *checkpoints_open(const char *directory) {
    checkpoints_t *self = memory_new(sizeof *self);
    self->folder = path_join(&self->arena, directory, "checkpoints");
    self->note_path = path_join(&self->arena, directory, "last-backup");
    pthread_mutex_init(&self->mutex, NULL);
    remove_or_warn(self->folder);
    slice_t note;
    uint64_t began_s;
    problem_t unused;
    if (file_read(&self->arena, self->note_path, 32, &note, &unused) == ST_OK &&
        slice_to_u64(slice_trim(note), &began_s))
        self->last_backup_s = (int64_t)began_s;
    return self;
}

static void release(checkpoints_t *self, held_t *held) {
    remove_or_warn(held->path);
    arena_free(&held->arena);
    *held = (held_t){0};
    if (--self->count == 0)
        remove_or_warn(self->folder);
}

void checkpoints_close(checkpoints_t **self_p) {
    checkpoints_t *self = *self_p;
    if (!self)
        return;
    checkpoints_drop_idle(self, INT64_MAX);
    pthread_mutex_destroy(&self->mutex);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static held_t *find(checkpoints_t *self, uint64_t id) {
    for (held_t *held = self->held; held < self->held + CHECKPOINTS_MAX; held++)
        if (held->id == id)
            return held;
    return NULL;
}

static status_t freeze(const checkpoints_t *self, store_t *store, held_t *held,
                       problem_t *problem) {
    TRY(store_check_open(store, problem));
    TRY(directory_make(self->folder, problem));
    char *error = NULL;
    rocksdb_checkpoint_t *maker = rocksdb_checkpoint_object_create(store->db, &error);
    if (maker) {
        /* Always flush first. A table is copied only once, but every backup would copy the
         * write-ahead log again. */
        rocksdb_checkpoint_create(maker, held->path, 0, &error);
        rocksdb_checkpoint_object_destroy(maker);
    }
    TRY(store_status(error, "make a checkpoint", problem));
    entry_list_t entries;
    TRY(directory_list(&held->arena, held->path, &entries, problem));
    for (size_t i = 0; i < entries.count; i++)
        LIST_ADD(&held->arena, held->files) =
            (store_file_t){.name = slice_of(entries.items[i].name), .size = entries.items[i].size};
    return ST_OK;
}

static status_t make(checkpoints_t *self, store_t *store, uint64_t id, problem_t *problem) {
    held_t *held = find(self, 0);
    if (!held)
        return problem_set(problem, ST_BUSY,
                           "%d backups are under way already. One that was interrupted is given "
                           "up after %d minutes",
                           CHECKPOINTS_MAX, CHECKPOINT_IDLE_MS / 60000);
    self->count++;
    held->id = id;
    held->path = arena_printf(&held->arena, "%s/%" PRIu64, self->folder, id).ptr;
    status_t status = freeze(self, store, held, problem);
    if (status != ST_OK)
        release(self, held);
    return status;
}

status_t checkpoints_make(checkpoints_t *self, store_t *store, uint64_t id, int64_t now_ms,
                          arena_t *arena, checkpoint_t *made, problem_t *problem) {
    if (!id)
        return problem_set(problem, ST_BAD_REQUEST, "a checkpoint needs an id");
    *made = (checkpoint_t){.format = FORMAT_VERSION};
    pthread_mutex_lock(&self->mutex);
    status_t status = find(self, id) ? ST_OK : make(self, store, id, problem);
    held_t *held = find(self, id);
    if (held) {
        held->used_at_ms = now_ms;
        for (size_t i = 0; i < held->files.count; i++) {
            store_file_t file = held->files.items[i];
            file.name = arena_copy(arena, file.name);
            LIST_ADD(arena, made->files) = file;
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static held_t *renew(checkpoints_t *self, uint64_t id, int64_t now_ms, problem_t *problem) {
    held_t *held = id ? find(self, id) : NULL;
    if (held)
        held->used_at_ms = now_ms;
    else
        problem_set(problem, ST_NOT_FOUND,
                    "there is no such backup: it has ended or lain idle, or the member has "
                    "restarted. Start another");
    return held;
}

status_t checkpoints_keep(checkpoints_t *self, uint64_t id, int64_t now_ms, problem_t *problem) {
    pthread_mutex_lock(&self->mutex);
    status_t status = renew(self, id, now_ms, problem) ? ST_OK : ST_NOT_FOUND;
    pthread_mutex_unlock(&self->mutex);
    return status;
}

status_t checkpoints_find_file(checkpoints_t *self, uint64_t id, slice_t name, int64_t now_ms,
                               arena_t *arena, const char **path, problem_t *problem) {
    *path = NULL;
    pthread_mutex_lock(&self->mutex);
    const held_t *held = renew(self, id, now_ms, problem);
    for (size_t i = 0; held && i < held->files.count; i++)
        if (slice_equal(held->files.items[i].name, name))
            *path = path_join(arena, held->path, held->files.items[i].name.ptr);
    pthread_mutex_unlock(&self->mutex);
    if (held && !*path)
        problem_set(problem, ST_NOT_FOUND, "the backup lists no such file for this member");
    return *path ? ST_OK : ST_NOT_FOUND;
}

void checkpoints_drop(checkpoints_t *self, uint64_t id) {
    pthread_mutex_lock(&self->mutex);
    held_t *held = id ? find(self, id) : NULL;
    if (held)
        release(self, held);
    pthread_mutex_unlock(&self->mutex);
}

void checkpoints_drop_idle(checkpoints_t *self, int64_t now_ms) {
    if (pthread_mutex_trylock(&self->mutex) != 0)
        return;
    for (held_t *held = self->held; held < self->held + CHECKPOINTS_MAX; held++)
        if (held->id && now_ms - held->used_at_ms >= CHECKPOINT_IDLE_MS)
            release(self, held);
    pthread_mutex_unlock(&self->mutex);
}

unsigned checkpoints_count(const checkpoints_t *self) {
    return self->count;
}

int64_t checkpoints_last_backup_s(const checkpoints_t *self) {
    return self->last_backup_s;
}

status_t checkpoints_note_backup(checkpoints_t *self, int64_t began_s, problem_t *problem) {
    self->last_backup_s = began_s;
    arena_t arena = {0};
    status_t status =
        file_replace(self->note_path, arena_printf(&arena, "%" PRId64 "\n", began_s), problem);
    arena_free(&arena);
    return status;
}
