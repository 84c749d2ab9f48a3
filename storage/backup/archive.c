#include "storage/backup/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/model/values/text.h"
#include "storage/backup/files.h"
#include "storage/core/identity.h"
#include "storage/core/view.h"

#define MARKER "shortwire-backups"
#define MANIFEST_PREFIX "backup-"

enum { NAME_MAX_BYTES = 64 };

static const char *inside(const archive_t *self, const char *name) {
    return path_join(self->arena, self->path, name);
}

bool archive_exists(const char *path) {
    return directory_has(path, MARKER);
}

static status_t create(archive_t *self) {
    TRY(directory_make(self->path, self->problem));
    TRY(directory_check_empty(self->path, self->problem));
    /* The directory will hold every link, and the keys from which codes are generated. */
    if (chmod(self->path, 0700) != 0 && errno != EPERM)
        return file_failure(self->problem, "restrict", self->path, errno);
    /* No temporary name, which a program that is copying the directory would see come and go. */
    const char *marker = inside(self, MARKER);
    int file = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return file_failure(self->problem, "write", marker, errno);
    int error = fsync(file) == 0 ? 0 : errno;
    close(file);
    return error ? file_failure(self->problem, "sync", marker, error)
                 : path_sync_parent(marker, self->problem);
}

static status_t take_lock(archive_t *self, archive_use_t use) {
    static const struct {
        const char *name, *holder;
    } locks[] = {
        [ARCHIVE_TO_CHECK] = {MARKER, "a restore, or the removal of old backups,"},
        [ARCHIVE_TO_RESTORE] = {MARKER, "a restore, a check or the removal of old backups"},
        [ARCHIVE_TO_ADD] = {"add.lock", "another backup"},
        [ARCHIVE_TO_FOLLOW] = {"follow.lock", "another `shortwire backup --follow`"}};
    const char *path = inside(self, locks[use].name);
    bool is_shared = use == ARCHIVE_TO_CHECK;
    self->lock = is_shared ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* A restore may come from a disk that cannot be written. */
    if (self->lock < 0 && use <= ARCHIVE_TO_RESTORE) {
        self->lock = open(path, O_RDONLY | O_CLOEXEC);
        is_shared = true;
    }
    if (self->lock < 0)
        return file_failure(self->problem, "open", path, errno);
    if (flock(self->lock, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0)
        return problem_set(self->problem, ST_BUSY, "%s is using %s; try again when it is done",
                           locks[use].holder, self->path);
    return ST_OK;
}

status_t archive_refresh(archive_t *self) {
    entry_list_t entries;
    TRY(directory_list(self->arena, self->path, &entries, self->problem));
    self->numbers = (u64_list_t){0};
    for (size_t i = 0; i < entries.count; i++) {
        slice_t name = slice_of(entries.items[i].name);
        uint64_t number;
        if (slice_starts_with(name, SLICE(MANIFEST_PREFIX)) &&
            slice_to_u64(slice_skip(name, strlen(MANIFEST_PREFIX)), &number))
            LIST_ADD(self->arena, self->numbers) = number;
    }
    return ST_OK;
}

status_t archive_open(archive_t *self, const char *path, archive_use_t use, arena_t *arena,
                      problem_t *problem) {
    *self = (archive_t){.arena = arena,
                        .problem = problem,
                        .path = path,
                        .lock = -1,
                        .min_free_mb = ARCHIVE_USUAL_MIN_FREE};
    bool writes = use >= ARCHIVE_TO_ADD;
    if (!archive_exists(path) && !writes)
        return problem_set(problem, ST_NOT_FOUND,
                           "%s is not a directory that `shortwire backup` made, or cannot be read",
                           path);
    if (!archive_exists(path))
        TRY(create(self));
    TRY(take_lock(self, use));
    if (writes)
        TRY(directory_make(inside(self, "files"), problem));
    return archive_refresh(self);
}

static uint64_t usual_min_free_mb(const struct statvfs *disk) {
    /* The minimum is twice what an actor needs by default, so that backups stop before writes
     * do. */
    enum { LEAST_MB = 128, MOST_MB = 1024 };
    uint64_t tenth = ((uint64_t)disk->f_blocks * disk->f_frsize >> 20) / 10;
    return tenth < LEAST_MB ? LEAST_MB : tenth > MOST_MB ? MOST_MB : tenth;
}

status_t archive_check_room(const archive_t *self, uint64_t bytes) {
    struct statvfs disk;
    if (statvfs(self->path, &disk) != 0)
        return file_failure(self->problem, "find", self->path, errno);
    uint64_t min_mb =
        self->min_free_mb >= 0 ? (uint64_t)self->min_free_mb : usual_min_free_mb(&disk);
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    /* Some network file systems report no size at all. */
    if (!disk.f_blocks || free_bytes >= bytes + (min_mb << 20))
        return ST_OK;
    problem_set(self->problem, ST_STORAGE,
                "the backup has stopped rather than fill the disk of %s: %" PRIu64
                " MiB are free, and it leaves %" PRIu64 " (--min-free-mb). Make room, keep "
                "fewer backups, or give it another disk",
                self->path, free_bytes >> 20, min_mb);
    return problem_blame(self->problem, ARCHIVE_ROOM_FIELD, ST_STORAGE);
}

void archive_close(archive_t *self) {
    if (self->lock >= 0)
        close(self->lock);
    self->lock = -1;
}

uint64_t archive_newest(const archive_t *self) {
    return self->numbers.count ? self->numbers.items[self->numbers.count - 1] : 0;
}

static status_t save_sealed(archive_t *self, const char *path, slice_t record) {
    return file_replace(path, seal_add(self->arena, record), self->problem);
}

static status_t load_sealed(archive_t *self, const char *path, const codec_type_t *type,
                            void *record) {
    slice_t sealed, bytes;
    TRY(file_read_whole(self->arena, path, &sealed, self->problem));
    if (!seal_check(sealed, &bytes) || !codec_decode(self->arena, type, bytes, record))
        return problem_set(self->problem, ST_CORRUPT, "%s does not match its checksum", path);
    return ST_OK;
}

static bool is_plain_name(slice_t name) {
    return name.len && name.len <= NAME_MAX_BYTES && name.ptr[0] != '.' &&
           text_is_alnum_or(name, ".-_");
}

status_t store_file_check(const store_file_t *file, problem_t *problem) {
    return is_plain_name(file->name) && is_plain_name(file->checksum)
               ? ST_OK
               : problem_set(problem, ST_CORRUPT, "the backup's list of files is malformed");
}

status_t manifest_check(const manifest_t *manifest, problem_t *problem) {
    bool is_valid = manifest->stores.count && manifest->began_at_ms > 0;
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        if (store->format > FORMAT_VERSION)
            return problem_set(problem, ST_STORAGE,
                               "the backup has data format %" PRIu64 ", which is newer than this "
                               "version's %" PRIu64 ". Use the newer shortwire",
                               store->format, FORMAT_VERSION);
        is_valid &= store->member && store->role && store->role < ROLE_GATEWAY &&
                    (store->role == ROLE_DIRECTORY) == (i == 0);
        for (size_t j = 0; j < store->files.count; j++)
            TRY(store_file_check(&store->files.items[j], problem));
    }
    return is_valid ? ST_OK
                    : problem_set(problem, ST_CORRUPT, "the backup's list of stores is malformed");
}

const char *manifest_store_name(const manifest_t *manifest, size_t index, arena_t *arena) {
    uint64_t role = manifest->stores.items[index].role;
    unsigned shards = 0;
    for (size_t i = 0; i <= index; i++)
        shards += manifest->stores.items[i].role == ROLE_SHARD;
    return role == ROLE_SHARD ? arena_printf(arena, "shard-%u", shards).ptr : role_name(role);
}

uint64_t manifest_bytes(const manifest_t *manifest) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < manifest->stores.count; i++)
        for (size_t j = 0; j < manifest->stores.items[i].files.count; j++)
            bytes += manifest->stores.items[i].files.items[j].size;
    return bytes;
}

int64_t manifest_time_ms(const manifest_t *manifest) {
    return manifest->frozen_at_ms ? manifest->frozen_at_ms : manifest->began_at_ms;
}

const saved_store_t *manifest_store(const manifest_t *manifest, uint64_t member) {
    for (size_t i = 0; i < manifest->stores.count; i++)
        if (manifest->stores.items[i].member == member)
            return &manifest->stores.items[i];
    return NULL;
}

const char *archive_manifest_path(const archive_t *self, uint64_t number) {
    return arena_printf(self->arena, "%s/" MANIFEST_PREFIX "%" PRIu64, self->path, number).ptr;
}

status_t archive_load(archive_t *self, uint64_t number, manifest_t *manifest) {
    *manifest = (manifest_t){0};
    TRY(load_sealed(self, archive_manifest_path(self, number), &manifest_type, manifest));
    return manifest_check(manifest, self->problem);
}

status_t archive_add(archive_t *self, manifest_t *manifest) {
    manifest->number = archive_newest(self) + 1;
    TRY(save_sealed(self, archive_manifest_path(self, manifest->number),
                    ENCODE(self->arena, manifest, manifest)));
    LIST_ADD(self->arena, self->numbers) = manifest->number;
    return ST_OK;
}

status_t archive_check_deployment(archive_t *self, uint64_t deployment) {
    manifest_t earlier;
    for (size_t i = self->numbers.count; i-- > 0;) {
        if (archive_load(self, self->numbers.items[i], &earlier) != ST_OK)
            continue;
        if (earlier.deployment == deployment)
            return ST_OK;
        return problem_set(self->problem, ST_REFUSED,
                           "%s holds the backups of another deployment; give this one a directory "
                           "of its own",
                           self->path);
    }
    return ST_OK;
}

/* The file's name alone is not unique, because a restored store reuses the file numbers of the lost
 * one. */
const char *archive_file_path(const archive_t *self, const saved_store_t *store,
                              const store_file_t *file) {
    return arena_printf(self->arena, "%s/files/%016" PRIx64 "-%.*s-%" PRIu64 "-%.*s", self->path,
                        store->member, SLICE_ARG(file->name), file->size, SLICE_ARG(file->checksum))
        .ptr;
}

status_t archive_verify(const archive_t *self, const manifest_t *manifest) {
    for (size_t i = 0; i < manifest->stores.count; i++) {
        const saved_store_t *store = &manifest->stores.items[i];
        for (const store_file_t *file = store->files.items, *end = file + store->files.count;
             file < end; file++)
            TRY(file_verify(archive_file_path(self, store, file), file, self->problem));
    }
    return ST_OK;
}

status_t archive_link_store(archive_t *self, const saved_store_t *store, const char **directory) {
    char here[PATH_MAX] = "";
    if (self->path[0] != '/' && !getcwd(here, sizeof here))
        return file_failure(self->problem, "find", self->path, errno);
    TRY(directory_make_temporary(self->arena, directory, self->problem));
    const char *database = path_join(self->arena, *directory, "db");
    TRY(directory_make(database, self->problem));
    for (size_t i = 0; i < store->files.count; i++) {
        const store_file_t *file = &store->files.items[i];
        const char *path = archive_file_path(self, store, file);
        if (symlink(path[0] == '/' ? path : path_join(self->arena, here, path),
                    path_join(self->arena, database, arena_string(self->arena, file->name))))
            return file_failure(self->problem, "link to", path, errno);
    }
    return ST_OK;
}

status_t archive_load_mark(archive_t *self, restore_mark_t *mark) {
    *mark = (restore_mark_t){0};
    return allow_missing(load_sealed(self, inside(self, "last-restore"), &restore_mark_type, mark));
}

status_t archive_save_mark(archive_t *self, const restore_mark_t *mark) {
    return save_sealed(self, inside(self, "last-restore"), ENCODE(self->arena, restore_mark, mark));
}
