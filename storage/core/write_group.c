#include "storage/core/write_group.h"

#include <stdlib.h>

#include "proto/base/arena.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "storage/core/store_internal.h"

enum { FIRST_CAPACITY = 64, WRITE_OVERHEAD = 8 };

typedef struct {
    slice_t key, value;
    uint32_t order;
    uint32_t segment; /* writes are not sorted across a range delete */
    write_kind_t kind;
    family_t family;
    bool is_left_out; /* a later one replaces it, or it only notes an absence */
} write_t;

/* A hash table entry. It holds the hash so that probing need not load the writes that it passes. */
typedef struct {
    uint64_t hash;
    write_t *write;
} place_t;

struct write_group {
    arena_t arena;
    write_t **writes;
    place_t *latest; /* open addressing, twice the capacity: each key's last put or delete */
    size_t count, capacity, bytes;
    uint32_t segment;
    rocksdb_writebatch_t *batch;
};

write_group_t *write_group_new(void) {
    write_group_t *self = memory_new(sizeof *self);
    self->batch = rocksdb_writebatch_create();
    return self;
}

void write_group_destroy(write_group_t **self_p) {
    write_group_t *self = *self_p;
    if (!self)
        return;
    rocksdb_writebatch_destroy(self->batch);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

void write_group_clear(write_group_t *self) {
    arena_reset(&self->arena);
    rocksdb_writebatch_clear(self->batch);
    *self = (write_group_t){.arena = self->arena, .batch = self->batch};
}

static place_t *place_of(const write_group_t *self, family_t family, slice_t key, uint64_t hash) {
    size_t mask = 2 * self->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        place_t *place = &self->latest[at];
        if (!place->write || (place->hash == hash && place->write->family == family &&
                              slice_equal(place->write->key, key)))
            return place;
    }
}

static void grow(write_group_t *self) {
    write_group_t old = *self;
    self->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    self->writes = arena_alloc(&self->arena, self->capacity * sizeof(write_t *));
    self->latest = ARENA_ARRAY(&self->arena, place_t, 2 * self->capacity);
    for (size_t i = 0; i < old.count; i++)
        self->writes[i] = old.writes[i];
    for (size_t i = 0; i < 2 * old.capacity; i++) {
        place_t place = old.latest[i];
        if (place.write)
            *place_of(self, place.write->family, place.write->key, place.hash) = place;
    }
}

static size_t size_of(const write_t *write) {
    return write->is_left_out ? 0 : WRITE_OVERHEAD + write->key.len + write->value.len;
}

void write_group_add(write_group_t *self, write_kind_t kind, family_t family, slice_t key,
                     slice_t value) {
    if (self->count == self->capacity)
        grow(self);
    write_t *write = ARENA_ARRAY(&self->arena, write_t, 1);
    self->segment += kind == WRITE_DELETE_RANGE;
    *write = (write_t){.key = arena_copy(&self->arena, key),
                       .value = arena_copy(&self->arena, value),
                       .order = (uint32_t)self->count,
                       .segment = self->segment,
                       .kind = kind,
                       .family = family};
    self->segment += kind == WRITE_DELETE_RANGE;
    self->writes[self->count++] = write;
    self->bytes += size_of(write);
    if (kind != WRITE_PUT && kind != WRITE_DELETE)
        return;
    uint64_t hash = random_hash(key, 0);
    place_t *place = place_of(self, family, key, hash);
    if (place->write) {
        self->bytes -= size_of(place->write);
        place->write->is_left_out = true;
    }
    *place = (place_t){hash, write};
}

void write_group_note_absence(write_group_t *self, family_t family, slice_t key) {
    /* Note nothing in an empty group, which may still exist after the store has been replaced. */
    if (!self->bytes)
        return;
    write_group_add(self, WRITE_DELETE, family, key, (slice_t){0});
    write_t *note = self->writes[self->count - 1];
    self->bytes -= size_of(note);
    note->is_left_out = true;
}

bool write_group_find(const write_group_t *self, family_t family, slice_t key, slice_t *value) {
    const write_t *write =
        self->count ? place_of(self, family, key, random_hash(key, 0))->write : NULL;
    if (write)
        *value = write->kind == WRITE_PUT ? write->value : (slice_t){0};
    return write != NULL;
}

bytes_list_t write_group_values(const write_group_t *self, arena_t *arena, family_t family,
                                slice_t prefix) {
    bytes_list_t values = {0};
    for (size_t i = 0; i < self->count; i++) {
        const write_t *write = self->writes[i];
        if (write->kind == WRITE_PUT && !write->is_left_out && write->family == family &&
            slice_starts_with(write->key, prefix))
            LIST_ADD(arena, values) = arena_copy(arena, write->value);
    }
    return values;
}

size_t write_group_bytes(const write_group_t *self) {
    return self->bytes;
}

static int compare_writes(const void *left, const void *right) {
    const write_t *a = *(write_t *const *)left, *b = *(write_t *const *)right;
    if (a->segment != b->segment)
        return a->segment < b->segment ? -1 : 1;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    int by_key = slice_compare(a->key, b->key);
    return by_key ? by_key : (a->order > b->order) - (a->order < b->order);
}

static void add_to_batch(rocksdb_writebatch_t *batch, const store_t *store, const write_t *write) {
    rocksdb_column_family_handle_t *family = store->families[write->family];
    slice_t key = write->key, value = write->value;
    if (write->kind == WRITE_PUT)
        rocksdb_writebatch_put_cf(batch, family, key.ptr, key.len, value.ptr, value.len);
    else if (write->kind == WRITE_DELETE)
        rocksdb_writebatch_delete_cf(batch, family, key.ptr, key.len);
    else if (write->kind == WRITE_MERGE)
        rocksdb_writebatch_merge_cf(batch, family, key.ptr, key.len, value.ptr, value.len);
    else if (slice_compare(key, value) < 0)
        rocksdb_writebatch_delete_range_cf(batch, family, key.ptr, key.len, value.ptr, value.len);
}

status_t write_group_commit(write_group_t *self, store_t *store, position_t end, bool syncs,
                            int64_t now_ms, problem_t *problem) {
    if (!self->count)
        return ST_OK;
    TRY(store_check_open(store, problem));
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!self->writes[i]->is_left_out)
            self->writes[kept++] = self->writes[i];
    qsort(self->writes, kept, sizeof(write_t *), compare_writes);
    for (size_t i = 0; i < kept; i++)
        add_to_batch(self->batch, store, self->writes[i]);
    return store_write(store, self->batch, end, syncs, now_ms, problem);
}
