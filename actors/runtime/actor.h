/* What a role provides to be run as an actor. This is the core: it is handed requests and the time,
 * reads through a view and describes changes, and touches no socket or clock. */
#ifndef ACTORS_RUNTIME_ACTOR_H
#define ACTORS_RUNTIME_ACTOR_H

#include "proto/config/settings.h"
#include "proto/wire/messages.h"
#include "storage/backup/checkpoints.h"
#include "storage/backup/followers.h"
#include "storage/core/journal.h"

/* How far a write may go into the room that --min-free-mb keeps free. */
typedef enum {
    PRIORITY_ORDINARY,
    PRIORITY_REMOVAL,  /* such as a delete; it leaves some of that room for takedowns */
    PRIORITY_TAKEDOWN, /* such as a revocation */
} priority_t;

static inline priority_t takedown_if(bool condition) {
    return condition ? PRIORITY_TAKEDOWN : PRIORITY_ORDINARY;
}

typedef struct {
    const void *request; /* the message's request body */
    void *reply;         /* its reply body, zeroed */
    int64_t now_ms;
    position_t position; /* the view shows at least this much */
    view_t view;
    arena_t *arena; /* the same two as in the view */
    problem_t *problem;
    void *state; /* the role's own; shared by the actor's three threads */
    const identity_t *identity;
    const settings_t *settings;
    metrics_t *metrics;
    checkpoints_t *checkpoints;
    backup_followers_t *backup_followers;
    const struct admission *admission; /* for call_require_version */
    uint64_t *elsewhere;               /* for call_redirect_to_region */

    /* For writes. The change is submitted if the handler returns ST_OK, and discarded otherwise. */
    change_t change;
    journal_t *journal;
    priority_t priority; /* of the changes that it submits */
    struct room *room;   /* for call_submit */

    /* For `committed`: the changes were not made by this process's handlers. */
    bool is_replayed;

    /* Quick reads. While `may_wait` is set, a handler with no news sets `wait` and returns ST_OK;
     * it is then called again after each commit, the last time without `may_wait`. */
    bool may_wait;
    bool wait;

    /* Long reads. A handler with further steps to take sets `wait`, and is called again once other
     * tenants have had their turn. `*progress` starts as NULL, and may point into `request_arena`,
     * which lasts until the reply is sent. */
    void **progress;
    arena_t *request_arena;

    /* For `tick`, when it has more to do: the least pause before it runs again. */
    int64_t rest_ms;
} call_t;

/* A refusal must have its problem set. */
typedef status_t handler_fn(call_t *call);

typedef struct {
    message_type_t type;
    handler_fn *handle;
} handler_t;

/* For a role that lists its messages and their handlers once, as X(MESSAGE, function). */
#define HANDLER_AS_DECLARATION(message, function) handler_fn function;
#define HANDLER_AS_ROW(message, function) {MSG_##message, function},

typedef struct {
    role_t role;
    const handler_t *handlers;
    size_t handler_count;
    size_t state_size; /* starts zeroed */

    /* Each of the rest may be NULL. */
    derive_fn *derive;
    store_merge_fn *merge;
    /* Looks at a write's request before its handler runs. */
    priority_t (*priority_of)(const call_t *call, uint64_t type);
    /* Housekeeping as a write: once before the first request, then about once a second. It sets
     * `wait` when it has more to do at once. */
    handler_fn *tick;
    /* Work on derived rows alone, before each tick. Every replica does it for itself. It sets
     * `wait` likewise. */
    handler_fn *maintain;
    /* Refreshes the state from the view, on the writer's thread: at the start and after each
     * commit, before any of its replies. */
    handler_fn *committed;
    void (*free_state)(void *state);
} actor_t;

/* Refuses the request, so that the client passes it on to that region. */
status_t call_redirect_to_region(const call_t *call, region_ownership_t region_ownership,
                                 unsigned region);

/* Call this before storing anything that a program older than `version` would drop or misread.
 * Gives ST_UPGRADE_PENDING, with a problem, until the deployment refuses such programs. */
status_t call_require_version(const call_t *call, uint64_t version);
/* The same as a question, for what has an older form to fall back on. */
bool call_has_version(const call_t *call, uint64_t version);

/* Answers METRICS, for a role that has first set some of its own. */
status_t call_report_metrics(call_t *call);

/* Submits the call's change now and starts another, for a handler that makes several. */
status_t call_submit(call_t *call);

/* The author that a request names, made fit to store: with a time, and a short id. */
static inline author_t call_author(const call_t *call, author_t author) {
    problem_t unused;
    if (label_check("actor", author.actor, ID_MAX_BYTES, &unused) != ST_OK)
        author.actor = SLICE("unknown");
    if (author.at_us <= 0)
        author.at_us = call->now_ms * 1000;
    return author;
}

#define CALL_PUT(call, key, name, value)                                                           \
    change_put(&(call)->change, (call)->arena, key, ENCODE((call)->arena, name, value))

#endif
