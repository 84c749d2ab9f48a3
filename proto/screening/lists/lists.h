/* The operator's allow and deny lists and the feed files, kept current. Any thread may ask. */
#ifndef PROTO_SCREENING_LISTS_LISTS_H
#define PROTO_SCREENING_LISTS_LISTS_H

#include "proto/config/metrics.h"
#include "proto/config/settings.h"

enum { FEED_NAME_MAX_BYTES = 64, LISTS_POLL_MS = 250 };

typedef struct {
    slice_t feed; /* its name, copied to the arena */
    uint64_t score;
} listed_t;

typedef struct {
    listed_t *items;
    size_t count;
} listed_list_t;

typedef struct lists lists_t;

/* Loads every file, and from then on reloads those that change. NULL if one cannot be used. */
lists_t *lists_start(const settings_t *settings, int64_t poll_ms, metrics_t *metrics,
                     problem_t *problem);
void lists_stop(lists_t **self_p);

/* Whether no file is configured. */
bool lists_are_empty(const lists_t *self);
/* A hash of the names, scores and entries in force, the same in any process. Takes no lock. */
uint64_t lists_digest(const lists_t *self);

/* Whether a normalised URL is on the allow list and not on the deny list. */
bool lists_allow(lists_t *self, arena_t *arena, slice_t url);
/* Every list that objects to a normalised URL, highest score first; none if lists_allow. */
listed_list_t lists_match(lists_t *self, arena_t *arena, slice_t url);

#endif
