#include "proto/base/hash_table.h"

#include <czmq.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"

struct hash_table {
    zhashx_t *hash;
    void (*free_value)(void *value);
};

static size_t hash_key(const void *key) {
    return random_hash(*(const slice_t *)key, 0);
}

static int compare_keys(const void *a, const void *b) {
    return !slice_equal(*(const slice_t *)a, *(const slice_t *)b);
}

static void *copy_key(const void *original) {
    const slice_t *key = original;
    slice_t *copy = memory_resize(NULL, sizeof *copy + key->len);
    slice_copy_to((char *)(copy + 1), *key);
    *copy = slice_at(copy + 1, key->len);
    return copy;
}

static void free_key(void **key_p) {
    free(*key_p);
    *key_p = NULL;
}

hash_table_t *hash_table_new(void (*free_value)(void *value)) {
    hash_table_t *self = memory_new(sizeof *self);
    self->free_value = free_value;
    self->hash = zhashx_new();
    zhashx_set_key_hasher(self->hash, hash_key);
    zhashx_set_key_comparator(self->hash, compare_keys);
    zhashx_set_key_duplicator(self->hash, copy_key);
    zhashx_set_key_destructor(self->hash, free_key);
    return self;
}

void hash_table_destroy(hash_table_t **self_p) {
    hash_table_t *self = *self_p;
    if (!self)
        return;
    zhashx_destroy(&self->hash);
    free(self);
    *self_p = NULL;
}

void *hash_table_get(hash_table_t *self, slice_t key) {
    return zhashx_lookup(self->hash, &key);
}

void hash_table_put(hash_table_t *self, slice_t key, void *value) {
    if (zhashx_insert(self->hash, &key, value) != 0) {
        zhashx_delete(self->hash, &key);
        zhashx_insert(self->hash, &key, value);
    }
    if (self->free_value)
        zhashx_freefn(self->hash, &key, self->free_value);
}

void hash_table_remove(hash_table_t *self, slice_t key) {
    zhashx_delete(self->hash, &key);
}

void hash_table_clear(hash_table_t *self) {
    if (zhashx_size(self->hash))
        zhashx_purge(self->hash);
}

size_t hash_table_count(hash_table_t *self) {
    return zhashx_size(self->hash);
}

static void *with_key(hash_table_t *self, void *value, slice_t *key) {
    if (value && key)
        *key = *(const slice_t *)zhashx_cursor(self->hash);
    return value;
}

void *hash_table_first(hash_table_t *self, slice_t *key) {
    return with_key(self, zhashx_first(self->hash), key);
}

void *hash_table_next(hash_table_t *self, slice_t *key) {
    return with_key(self, zhashx_next(self->hash), key);
}
