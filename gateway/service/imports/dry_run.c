#include "gateway/service/imports/dry_run.h"

#include "proto/base/random.h"
#include "proto/model/links/code.h"

enum { MOST = DRY_RUN_PLACES / 4 * 3 };

static uint64_t name_hash(arena_t *arena, const link_name_t *name, bool as_alias) {
    return random_hash(as_alias ? code_fold(arena, name->code) : name->code,
                       random_hash(name->domain, as_alias));
}

static fingerprint_t fingerprint_of(uint64_t hash, const link_t *link) {
    return (fingerprint_t){(uint32_t)(hash >> 32) | 1,
                           (uint32_t)random_hash(link->behaviour.destination_url, 0)};
}

static size_t place_of(const dry_run_t *self, uint64_t hash, fingerprint_t fingerprint) {
    size_t at = hash % DRY_RUN_PLACES;
    while (self->places[at].name && self->places[at].name != fingerprint.name)
        at = (at + 1) % DRY_RUN_PLACES;
    return at;
}

import_outcome_t dry_run_find(const dry_run_t *self, arena_t *arena, const link_t *link) {
    for (int as_alias = 0; as_alias < 2; as_alias++) {
        uint64_t hash = name_hash(arena, &link->name, as_alias);
        fingerprint_t wanted = fingerprint_of(hash, link);
        fingerprint_t found = self->places[place_of(self, hash, wanted)];
        if (found.name)
            return found.destination == wanted.destination ? IMPORT_EQUAL : IMPORT_TAKEN;
    }
    return IMPORT_NEW;
}

void dry_run_add(dry_run_t *self, arena_t *arena, const link_t *link) {
    if (self->count == MOST)
        return;
    uint64_t hash = name_hash(arena, &link->name, link->is_alias);
    fingerprint_t fingerprint = fingerprint_of(hash, link);
    self->places[place_of(self, hash, fingerprint)] = fingerprint;
    self->count++;
}
