#include "storage/backup/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/file.h"
#include "proto/base/table.h"
#include "storage/core/identity.h"

#define MARKER "shortwire-backups"
#define MANIFEST_PREFIX "backup-"

enum { SEAL_BYTES = 8, NAME_MAX_BYTES = 64, SEALED_MAX_BYTES = 256 * 1024 * 1024 };

static const char *inside(const archive_t *self, const char *name) {
    return path_join(self->arena, self->path, name);
}

bool archive_exists(const char *path) {
    arena_t arena = {0};
    bool exists = path_exists(path_join(&arena, path, MARKER));
    arena_free(&arena);
    return exists;
}

static status_t found(archive_t *self) {
    TRY(directory_make(self->path, self->problem));
    TRY(directory_check_empty(self->path, self->problem));
    /* It will hold every link, and the keys from which codes are made. */
    if (chmod(self->path, 0700) != 0 && errno != EPERM)
        return file_failure(self->problem, "restrict", self->path, errno);
    return ST_OK;
}

static status_t take_lock(archive_t *self, archive_use_t use) {
    const char *marker = inside(self, MARKER);
    bool is_shared = use == ARCHIVE_TO_CHECK;
    if (!is_shared)
        self->lock = open(marker, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (self->lock < 0 && use != ARCHIVE_TO_ADD) {
        self->lock = open(marker, O_RDONLY | O_CLOEXEC);
        is_shared = true;
    }
    if (self->lock < 0)
        return file_failure(self->problem, "open", marker, errno);
    if (flock(self->lock, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0)
        return problem_set(
            self->problem, ST_BUSY,
            "another backup, restore or check is using %s; try again when it is done", self->path);
    return ST_OK;
}

status_t archive_open(archive_t *self, const char *path, archive_use_t use, arena_t *arena,
                      problem_t *problem) {
    *self = (archive_t){.arena = arena, .problem = problem, .path = path, .lock = -1};
    if (!archive_exists(path) && use != ARCHIVE_TO_ADD)
        return problem_set(problem, ST_NOT_FOUND,
                           "%s is not a directory that `shortwire backup` made, or cannot be read",
                           path);
    if (!archive_exists(path))
        TRY(found(self));
    TRY(take_lock(self, use));
    if (use == ARCHIVE_TO_ADD)
        TRY(directory_make(inside(self, "files"), problem));
    entry_list_t entries;
    TRY(directory_list(arena, path, &entries, problem));
    for (size_t i = 0; i < entries.count; i++) {
        slice_t name = slice_of(entries.items[i].name);
        uint64_t number;
        if (slice_starts_with(name, SLICE(MANIFEST_PREFIX)) &&
            slice_to_u64(slice_skip(name, strlen(MANIFEST_PREFIX)), &number))
            LIST_ADD(arena, self->numbers) = number;
    }
    return ST_OK;
}

void archive_close(archive_t *self) {
    if (self->lock >= 0)
        close(self->lock);
    self->lock = -1;
}

uint64_t archive_newest(const archive_t *self) {
    return self->numbers.count ? self->numbers.items[self->numbers.count - 1] : 0;
}

/* A sealed file is a record and then its checksum. */
static status_t save_sealed(archive_t *self, const char *path, slice_t record) {
    char *sealed = arena_alloc(self->arena, record.len + SEAL_BYTES);
    big_endian_write(slice_copy_to(sealed, record), XXH3_64bits(record.ptr, record.len),
                     SEAL_BYTES);
    return file_replace(path, slice_at(sealed, record.len + SEAL_BYTES), self->problem);
}

static status_t load_sealed(archive_t *self, const char *path, const codec_type_t *type,
                            void *record) {
    struct stat info;
    size_t size = stat(path, &info) == 0 && info.st_size < SEALED_MAX_BYTES ? info.st_size : 0;
    slice_t sealed;
    TRY(file_read(self->arena, path, size, &sealed, self->problem));
    slice_t bytes = slice_head(sealed, sealed.len < SEAL_BYTES ? 0 : sealed.len - SEAL_BYTES);
    if (big_endian_read(slice_skip(sealed, bytes.len)) != XXH3_64bits(bytes.ptr, bytes.len) ||
        !codec_decode(self->arena, type, bytes, record))
        return problem_set(self->problem, ST_CORRUPT, "%s does not match its checksum", path);
    return ST_OK;
}

static bool is_plain_name(slice_t name) {
    bool is_plain = name.len && name.len <= NAME_MAX_BYTES && name.ptr[0] != '.';
    for (size_t i = 0; i < name.len; i++)
        is_plain &= ascii_is_letter(name.ptr[i]) || ascii_is_digit(name.ptr[i]) ||
                    slice_has(SLICE(".-_"), name.ptr[i]);
    return is_plain;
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

static const char *manifest_path(const archive_t *self, uint64_t number) {
    return arena_printf(self->arena, "%s/" MANIFEST_PREFIX "%" PRIu64, self->path, number).ptr;
}

status_t archive_load(archive_t *self, uint64_t number, manifest_t *manifest) {
    *manifest = (manifest_t){0};
    TRY(load_sealed(self, manifest_path(self, number), &manifest_type, manifest));
    return manifest_check(manifest, self->problem);
}

status_t archive_add(archive_t *self, manifest_t *manifest) {
    manifest->number = archive_newest(self) + 1;
    TRY(save_sealed(self, manifest_path(self, manifest->number),
                    ENCODE(self->arena, manifest, manifest)));
    LIST_ADD(self->arena, self->numbers) = manifest->number;
    return ST_OK;
}

/* Not by name alone: a restored store numbers its files as the lost one did. */
const char *archive_file_path(const archive_t *self, const saved_store_t *store,
                              const store_file_t *file) {
    return arena_printf(self->arena, "%s/files/%016" PRIx64 "-%.*s-%" PRIu64 "-%.*s", self->path,
                        store->member, SLICE_ARG(file->name), file->size, SLICE_ARG(file->checksum))
        .ptr;
}

static status_t note_needed_files(archive_t *self, uint64_t number, table_t *needed) {
    manifest_t manifest;
    TRY(archive_load(self, number, &manifest));
    for (size_t i = 0; i < manifest.stores.count; i++) {
        const saved_store_t *store = &manifest.stores.items[i];
        for (size_t j = 0; j < store->files.count; j++)
            table_put(needed, slice_of(archive_file_path(self, store, &store->files.items[j])),
                      needed);
    }
    return ST_OK;
}

static status_t remove_unneeded_files(archive_t *self, size_t first_kept, table_t *needed) {
    for (size_t i = first_kept; i < self->numbers.count; i++) {
        arena_t arena = {0};
        archive_t borrowed = *self;
        borrowed.arena = &arena;
        status_t status = note_needed_files(&borrowed, self->numbers.items[i], needed);
        arena_free(&arena);
        TRY(status);
    }
    const char *folder = inside(self, "files");
    entry_list_t files;
    TRY(directory_list(self->arena, folder, &files, self->problem));
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_join(self->arena, folder, files.items[i].name);
        if (!table_get(needed, slice_of(path)))
            TRY(path_remove(path, self->problem));
    }
    return ST_OK;
}

status_t archive_prune(archive_t *self, size_t keep) {
    size_t first_kept = self->numbers.count > keep ? self->numbers.count - keep : 0;
    for (size_t i = 0; i < first_kept; i++)
        TRY(path_remove(manifest_path(self, self->numbers.items[i]), self->problem));
    /* So that a power cut cannot bring back a manifest whose files are gone. */
    TRY(path_sync_parent(inside(self, MARKER), self->problem));
    table_t *needed = table_new(NULL);
    status_t status = remove_unneeded_files(self, first_kept, needed);
    table_destroy(&needed);
    u64_list_t kept = {0};
    for (size_t i = first_kept; i < self->numbers.count; i++)
        LIST_ADD(self->arena, kept) = self->numbers.items[i];
    self->numbers = kept;
    return status;
}

status_t archive_lay_out(archive_t *self, const saved_store_t *store, const char **directory) {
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
    status_t status = load_sealed(self, inside(self, "last-restore"), &restore_mark_type, mark);
    return status == ST_NOT_FOUND ? ST_OK : status;
}

status_t archive_save_mark(archive_t *self, const restore_mark_t *mark) {
    return save_sealed(self, inside(self, "last-restore"), ENCODE(self->arena, restore_mark, mark));
}
