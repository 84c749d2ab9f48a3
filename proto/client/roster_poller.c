#include "proto/client/roster_poller.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/thread.h"

enum { ASK_MS = 250, USUAL_PAUSE_MS = 1000, SHORTEST_PAUSE_MS = 100 };

struct roster_poller {
    client_t *client;
    thread_t *thread;
    atomic_bool is_alerted;
};

typedef struct {
    exchange_t *items;
    size_t count;
} question_list_t;

static void add_question(arena_t *arena, question_list_t *questions, uint64_t member,
                         uint64_t replica) {
    exchange_t question = EXCHANGE(GROUP_ROSTER, NULL, ARENA_ARRAY(arena, roster_t, 1));
    question.member = member;
    question.replica = replica;
    LIST_ADD(arena, *questions) = question;
}

/* Asks every replica of a known group, or else the member at its listed endpoint. */
static void add_member(arena_t *arena, question_list_t *questions, roster_list_t rosters,
                       uint64_t member) {
    size_t before = questions->count;
    for (const roster_t *roster = rosters.items; roster < rosters.items + rosters.count; roster++)
        for (size_t i = 0; roster->member == member && i < roster->replicas.count; i++)
            add_question(arena, questions, member, roster->replicas.items[i].id);
    if (questions->count == before)
        add_question(arena, questions, member, 0);
}

static void poll_rosters(const roster_poller_t *self, arena_t *arena) {
    roster_list_t rosters = client_rosters(self->client, arena);
    cluster_t cluster = client_cluster(self->client, arena);
    question_list_t questions = {0};
    for (size_t i = 0; i < cluster.members.count; i++)
        add_member(arena, &questions, rosters, cluster.members.items[i].id);
    /* Even a follower of the directory can say where its primary is. */
    if (!cluster.version && !rosters.count)
        add_question(arena, &questions, 0, 0);
    for (size_t i = 0; !cluster.version && i < rosters.count; i++)
        add_member(arena, &questions, rosters, rosters.items[i].member);
    client_ask_all(self->client, arena, questions.items, questions.count, ASK_MS);
    for (const exchange_t *each = questions.items; each < questions.items + questions.count; each++)
        if (each->problem.status == ST_OK && roster_is_valid(each->reply))
            client_take_roster(self->client, each->reply);
}

static void run(void *context) {
    roster_poller_t *self = context;
    arena_t arena = {0};
    int64_t due_at_ms = 0;
    uint64_t version = 0;
    while (thread_pause(self->thread, self->is_alerted ? SHORTEST_PAUSE_MS : MINUTE_MS)) {
        if (!self->is_alerted ||
            (clock_steady_ms() < due_at_ms && version == client_cluster_version(self->client) &&
             !client_wants_rosters(self->client)))
            continue;
        version = client_cluster_version(self->client);
        poll_rosters(self, &arena);
        arena_reset(&arena);
        due_at_ms = clock_steady_ms() + USUAL_PAUSE_MS;
    }
    arena_free(&arena);
}

void roster_poller_start(roster_poller_t **self_p, client_t *client) {
    roster_poller_t *self = *self_p = memory_new(sizeof *self);
    self->client = client;
    thread_start(&self->thread, "sw-roster-poll", run, self);
}

void roster_poller_stop(roster_poller_t **self_p) {
    roster_poller_t *self = *self_p;
    if (!self)
        return;
    /* Set this first, so that an answer that is still arriving does not wake a thread that is gone.
     */
    self->is_alerted = true;
    thread_stop(&self->thread);
    free(self);
    *self_p = NULL;
}

void roster_poller_alert(roster_poller_t *self) {
    if (self && !self->is_alerted && !atomic_exchange(&self->is_alerted, true))
        thread_wake(self->thread);
}
