#include "gateway/service/imports/dry_run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/base/random.h"
#include "proto/model/links/code.h"

enum { PLACES = 1 << 22, MOST = PLACES / 4 * 3 };

/* With the bits that choose its place in the table, a name's fingerprint has over 50 bits. */
typedef struct {
    uint32_t name; /* 0 for a free place */
    uint32_t destination;
} fingerprint_t;

struct dry_run {
    fingerprint_t *places; /* NULL when they are in the file */
    int file;
    size_t count;
};

/* It names no path, because a tenant may read it. */
static status_t fail(problem_t *problem) {
    return problem_set(problem, ST_STORAGE, "the gateway cannot use its disk for a dry run: %s",
                       strerror(errno));
}

static status_t make_file(dry_run_t *self, const char *directory, problem_t *problem) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dry-run.XXXXXX", directory);
    self->file = mkostemp(path, O_CLOEXEC);
    if (self->file < 0)
        return fail(problem);
    unlink(path);
    posix_fadvise(self->file, 0, 0, POSIX_FADV_RANDOM);
    return ST_OK;
}

status_t dry_run_open(dry_run_t **self_p, size_t memory, const char *directory,
                      problem_t *problem) {
    dry_run_t *self = *self_p = memory_new(sizeof *self);
    self->file = -1;
    if (memory < PLACES * sizeof(fingerprint_t))
        return make_file(self, directory, problem);
    self->places = memory_new(PLACES * sizeof(fingerprint_t));
    return ST_OK;
}

void dry_run_close(dry_run_t **self_p) {
    dry_run_t *self = *self_p;
    if (!self)
        return;
    if (self->file >= 0)
        close(self->file);
    free(self->places);
    free(self);
    *self_p = NULL;
}

static uint64_t name_hash(arena_t *arena, const link_name_t *name, bool as_alias) {
    return random_hash(as_alias ? code_fold(arena, name->code) : name->code,
                       random_hash(name->domain, as_alias));
}

static fingerprint_t fingerprint_of(uint64_t hash, const link_t *link) {
    return (fingerprint_t){(uint32_t)(hash >> 32) | 1,
                           (uint32_t)random_hash(link->behaviour.destination_url, 0)};
}

/* Finds the place that has the name, or else the free one where it belongs. */
static status_t find_place(const dry_run_t *self, uint64_t hash, uint32_t name, size_t *at,
                           fingerprint_t *found, problem_t *problem) {
    for (*at = hash % PLACES;; *at = (*at + 1) % PLACES) {
        /* A read beyond the file's end leaves it free. */
        *found = self->places ? self->places[*at] : (fingerprint_t){0};
        if (!self->places &&
            pread(self->file, found, sizeof *found, (off_t)(*at * sizeof *found)) < 0)
            return fail(problem);
        if (!found->name || found->name == name)
            return ST_OK;
    }
}

status_t dry_run_find(const dry_run_t *self, arena_t *arena, const link_t *link,
                      import_outcome_t *outcome, problem_t *problem) {
    *outcome = IMPORT_NEW;
    for (int as_alias = 0; as_alias < 2 && *outcome == IMPORT_NEW; as_alias++) {
        uint64_t hash = name_hash(arena, &link->name, as_alias);
        fingerprint_t wanted = fingerprint_of(hash, link), found;
        TRY(find_place(self, hash, wanted.name, &(size_t){0}, &found, problem));
        if (found.name)
            *outcome = found.destination == wanted.destination ? IMPORT_EQUAL : IMPORT_TAKEN;
    }
    return ST_OK;
}

status_t dry_run_add(dry_run_t *self, arena_t *arena, const link_t *link, problem_t *problem) {
    if (self->count == MOST)
        return ST_OK;
    uint64_t hash = name_hash(arena, &link->name, link->is_alias);
    fingerprint_t fingerprint = fingerprint_of(hash, link);
    size_t at;
    TRY(find_place(self, hash, fingerprint.name, &at, &(fingerprint_t){0}, problem));
    self->count++;
    if (self->places)
        self->places[at] = fingerprint;
    else if (pwrite(self->file, &fingerprint, sizeof fingerprint,
                    (off_t)(at * sizeof fingerprint)) < 0)
        return fail(problem);
    return ST_OK;
}
