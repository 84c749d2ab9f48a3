/* Each key has one merged row in the temporary database, which holds all its versions in a row. */
#include "storage/repair/row_sorter.h"

#include <stdlib.h>

#include "proto/base/file.h"
#include "storage/core/journal.h"

enum { CACHE_MB = 8 };

typedef struct {
    rank_t rank;
    row_kind_t kind;
    size_t len; /* of the value that follows */
} version_head_t;

typedef struct {
    version_head_t head;
    slice_t value;
} row_version_t;

typedef struct {
    key_range_t keys;
    rank_t rank;
} deletion_t;

typedef struct {
    deletion_t *items;
    size_t count;
} deletion_list_t;

struct row_sorter {
    arena_t arena;
    problem_t *problem;
    status_t status;
    const char *path;
    store_t *store;
    journal_t *journal;
    buffer_t key, version;
    deletion_list_t deletions[FAMILY_COUNT]; /* of ranges, which are few */
};

static void concatenate(slice_t key, const slice_t *values, size_t count, buffer_t *merged) {
    (void)key;
    for (size_t i = 0; i < count; i++)
        buffer_add(merged, values[i]);
}

row_sorter_t *row_sorter_new(problem_t *problem) {
    row_sorter_t *self = memory_new(sizeof *self);
    self->problem = problem;
    if (directory_make_temporary(&self->arena, &self->path, problem) == ST_OK)
        self->store =
            store_open(&(identity_t){(char *)self->path, ROLE_SHARD, .is_new = true},
                       &(store_options_t){.cache_mb = CACHE_MB, .merge = concatenate}, problem);
    if (self->store)
        self->journal = journal_open(self->store, NULL, 1, problem);
    if (!self->journal)
        row_sorter_destroy(&self);
    return self;
}

void row_sorter_destroy(row_sorter_t **self_p) {
    row_sorter_t *self = *self_p;
    if (!self)
        return;
    journal_close(&self->journal);
    store_close(&self->store);
    if (self->path)
        path_remove(self->path, &(problem_t){0});
    buffer_free(&self->key);
    buffer_free(&self->version);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static status_t commit(row_sorter_t *self) {
    journal_skip_sync(self->journal);
    if (self->status == ST_OK && journal_commit(self->journal, 1, self->problem) != ST_OK)
        self->status =
            problem_set(self->problem, ST_STORAGE, "%s (the working files are in %s; see TMPDIR)",
                        self->problem->detail, self->path);
    return self->status;
}

void row_sorter_add(row_sorter_t *self, const row_t *row, rank_t rank) {
    if (self->status != ST_OK || row->family >= FAMILY_COUNT)
        return;
    if (row->kind == ROW_DELETE_RANGE) {
        key_range_t keys = {arena_copy(&self->arena, row->key),
                            arena_copy(&self->arena, row->value)};
        LIST_ADD(&self->arena, self->deletions[row->family]) = (deletion_t){keys, rank};
        return;
    }
    self->key.len = self->version.len = 0;
    buffer_add_byte(&self->key, (uint8_t)row->family);
    buffer_add(&self->key, row->key);
    version_head_t head = {rank, row->kind, row->value.len};
    buffer_add(&self->version, slice_at(&head, sizeof head));
    buffer_add(&self->version, row->value);
    journal_merge(self->journal, buffer_slice(&self->key), buffer_slice(&self->version));
    if (journal_pending_bytes(self->journal) >= JOURNAL_BULK_BYTES)
        commit(self);
}

static int compare_ranks(rank_t a, rank_t b) {
    return a.major != b.major ? (a.major > b.major) - (a.major < b.major)
                              : (a.minor > b.minor) - (a.minor < b.minor);
}

static int by_rank(const void *left, const void *right) {
    const row_version_t *a = left, *b = right;
    return compare_ranks(a->head.rank, b->head.rank);
}

static int by_first_key(const void *left, const void *right) {
    const deletion_t *a = left, *b = right;
    return slice_compare(a->keys.first, b->keys.first);
}

/* Returns the rank of the newest range delete that covers `key`. Keys must be passed in rising
 * order, because deletions that end before the key are dropped from the sorted list. */
static rank_t rank_of_deletion(deletion_list_t *list, slice_t key) {
    rank_t newest = {0};
    for (size_t i = 0; i < list->count && slice_compare(list->items[i].keys.first, key) <= 0;) {
        if (slice_compare(list->items[i].keys.limit, key) <= 0) {
            list->items[i] = list->items[0];
            *list = (deletion_list_t){list->items + 1, list->count - 1};
            continue;
        }
        if (compare_ranks(list->items[i].rank, newest) > 0)
            newest = list->items[i].rank;
        i++;
    }
    return newest;
}

/* The newest put and the merges after it, oldest first; none if the key is deleted. */
static text_list_t live_values(arena_t *arena, slice_t stored, rank_t deleted_at) {
    struct {
        row_version_t *items;
        size_t count;
    } versions = {0};
    while (stored.len >= sizeof(version_head_t)) {
        version_head_t head;
        slice_copy_to((char *)&head, slice_head(stored, sizeof head));
        stored = slice_skip(stored, sizeof head);
        if (compare_ranks(head.rank, deleted_at) >= 0)
            LIST_ADD(arena, versions) = (row_version_t){head, slice_head(stored, head.len)};
        stored = slice_skip(stored, head.len);
    }
    if (versions.count > 1)
        qsort(versions.items, versions.count, sizeof *versions.items, by_rank);
    text_list_t values = {0};
    for (size_t i = 0; i < versions.count; i++) {
        const row_version_t *version = &versions.items[i];
        if (i && compare_ranks(version->head.rank, version[-1].head.rank) == 0)
            continue;
        if (version->head.kind != ROW_MERGE)
            values = (text_list_t){0};
        if (version->head.kind != ROW_DELETE)
            LIST_ADD(arena, values) = version->value;
    }
    return values;
}

status_t row_sorter_walk(row_sorter_t *self, family_t family, store_merge_fn *merge,
                         row_sorter_visit_fn *visit, void *context) {
    TRY(commit(self));
    deletion_list_t deletions = {0};
    for (size_t i = 0; i < self->deletions[family].count; i++)
        LIST_ADD(&self->arena, deletions) = self->deletions[family].items[i];
    if (deletions.count > 1)
        qsort(deletions.items, deletions.count, sizeof *deletions.items, by_first_key);
    view_t view = {.store = self->store, .arena = &self->arena, .problem = self->problem};
    char first = (char)family, limit = (char)(family + 1);
    cursor_t *cursor =
        cursor_open(&view, FAMILY_DERIVED, (key_range_t){{&first, 1}, {&limit, 1}}, SCAN_FORWARD);
    arena_t arena = {0};
    buffer_t merged = {0};
    status_t status = ST_OK;
    for (slice_t key, stored; status == ST_OK && cursor_next(cursor, &key, &stored);) {
        arena_reset(&arena);
        key = slice_skip(key, 1);
        text_list_t values = live_values(&arena, stored, rank_of_deletion(&deletions, key));
        merged.len = 0;
        if (merge && values.count > 1)
            merge(key, values.items, values.count, &merged);
        if (values.count)
            status = visit(context, key,
                           merged.len ? buffer_slice(&merged) : values.items[values.count - 1]);
    }
    buffer_free(&merged);
    arena_free(&arena);
    TRY(cursor_close(&cursor));
    return status;
}
