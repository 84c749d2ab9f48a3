/* The hashed text is "host", "host/path" or "host/path?a=1&b=2". An entry with a query also adds
 * its prefixes, such as "host/path?a=1&". A look-up follows those, so it finds the entry among any
 * further parameters without trying every subset of them. */
#include "proto/screening/lists/entry_set.h"

#include <sodium.h>
#include <stdlib.h>
#include <xxhash.h>

#include "proto/base/memory.h"

enum { FIRST_CAPACITY = 64 };

struct entry_set {
    /* Secret, so that nobody can make up a name with the hash of an allowed one. */
    uint8_t key[crypto_shorthash_KEYBYTES];
    uint64_t *slots; /* open addressing; 0 is free */
    size_t capacity, used, count;
    uint64_t digest;
};

entry_set_t *entry_set_new(void) {
    entry_set_t *self = memory_new(sizeof *self);
    crypto_shorthash_keygen(self->key);
    self->capacity = FIRST_CAPACITY;
    self->slots = memory_new(self->capacity * sizeof *self->slots);
    return self;
}

void entry_set_destroy(entry_set_t **self_p) {
    if (!*self_p)
        return;
    free((*self_p)->slots);
    free(*self_p);
    *self_p = NULL;
}

size_t entry_set_count(const entry_set_t *self) {
    return self->count;
}

uint64_t entry_set_digest(const entry_set_t *self) {
    return self->digest;
}

static uint64_t hash_of(const entry_set_t *self, slice_t text) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)text.ptr, text.len, self->key);
    return hash ? hash : 1;
}

/* Where the hash is, or else where it belongs. */
static uint64_t *slot_of(const entry_set_t *self, uint64_t hash) {
    size_t mask = self->capacity - 1, at = hash & mask;
    while (self->slots[at] && self->slots[at] != hash)
        at = (at + 1) & mask;
    return &self->slots[at];
}

static bool has(const entry_set_t *self, slice_t text) {
    return *slot_of(self, hash_of(self, text)) != 0;
}

static void grow(entry_set_t *self) {
    uint64_t *old = self->slots;
    size_t old_capacity = self->capacity;
    self->capacity *= 2;
    self->slots = memory_new(self->capacity * sizeof *self->slots);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *slot_of(self, old[i]) = old[i];
    free(old);
}

/* False if it was there already. */
static bool insert(entry_set_t *self, slice_t text) {
    uint64_t hash = hash_of(self, text);
    uint64_t *slot = slot_of(self, hash);
    if (*slot)
        return false;
    *slot = hash;
    if (++self->used > self->capacity / 4 * 3)
        grow(self);
    return true;
}

/* The page, with room for every parameter and its separator, and one byte more. */
static char *copy_page(arena_t *arena, const location_t *location) {
    size_t len = location->page.len + 1;
    for (size_t i = 0; i < location->parameters.count; i++)
        len += location->parameters.items[i].len + 1;
    char *text = arena_alloc(arena, len);
    slice_copy_to(text, location->page);
    return text;
}

/* Writes the parameter and an "&" at `len`, and returns the new length. */
static size_t append(char *text, size_t len, slice_t parameter) {
    *slice_copy_to(text + len, parameter) = '&';
    return len + parameter.len + 1;
}

static slice_t insert_query_prefixes(entry_set_t *self, arena_t *arena, const location_t *entry) {
    char *text = copy_page(arena, entry);
    size_t len = entry->page.len;
    text[len++] = '?';
    for (size_t i = 0; i < entry->parameters.count; i++) {
        if (i)
            insert(self, slice_at(text, len));
        len = append(text, len, entry->parameters.items[i]);
    }
    return slice_at(text, len - 1);
}

bool entry_set_add(entry_set_t *self, arena_t *arena, const location_t *entry) {
    slice_t text = entry->page.len ? entry->page : entry->host;
    if (entry->parameters.count)
        text = insert_query_prefixes(self, arena, entry);
    if (insert(self, text)) {
        self->count++;
        self->digest += XXH3_64bits(text.ptr, text.len);
    }
    return self->used <= ENTRY_SET_MAX_HASHES;
}

static bool covers_host(const entry_set_t *self, slice_t host) {
    for (; host.len; slice_cut(&host, '.'))
        if (has(self, host))
            return true;
    return false;
}

/* `text` is from copy_page. */
static bool covers_path(const entry_set_t *self, const location_t *location, char *text) {
    /* "/folder" leads to "/folder/". */
    size_t len = location->page.len;
    text[len] = '/';
    for (size_t i = location->host.len; i <= len; i++)
        if (text[i] == '/' && has(self, slice_at(text, i + 1)))
            return true;
    if (has(self, location->page))
        return true;
    if (text[location->host.len] != ':')
        return false;
    /* An entry for the root that names no port covers every port. */
    text[location->host.len] = '/';
    bool is_covered = has(self, slice_at(text, location->host.len + 1));
    text[location->host.len] = ':';
    return is_covered;
}

static bool covers_query(const entry_set_t *self, arena_t *arena, const location_t *location,
                         char *text) {
    typedef struct {
        size_t len, next;
    } step_t;
    step_t *path = ARENA_ARRAY(arena, step_t, location->parameters.count + 1);
    text[location->page.len] = '?';
    path[0].len = location->page.len + 1;
    for (size_t depth = 1; depth;) {
        step_t *step = &path[depth - 1];
        if (step->next == location->parameters.count) {
            depth--;
            continue;
        }
        size_t len = append(text, step->len, location->parameters.items[step->next++]);
        if (has(self, slice_at(text, len - 1)))
            return true;
        if (has(self, slice_at(text, len)))
            path[depth++] = (step_t){len, step->next};
    }
    return false;
}

bool entry_set_covers(const entry_set_t *self, arena_t *arena, const location_t *location) {
    if (covers_host(self, location->host))
        return true;
    if (!location->page.len)
        return false;
    char *text = copy_page(arena, location);
    return covers_path(self, location, text) || covers_query(self, arena, location, text);
}
