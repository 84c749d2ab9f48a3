/* How a client without etcd follows failovers: it asks the replicas for their rosters. */
#include "proto/base/clock.h"
#include "proto/client/client_state.h"

enum { ASK_MS = 250, USUAL_PAUSE_MS = 1000, SHORTEST_PAUSE_MS = 100 };

static void add_question(arena_t *arena, exchange_list_t *questions, uint64_t member,
                         uint64_t replica) {
    exchange_t question = EXCHANGE(GROUP_ROSTER, NULL, ARENA_ARRAY(arena, roster_t, 1));
    question.member = member;
    question.replica = replica;
    LIST_ADD(arena, *questions) = question;
}

/* Asks every replica of a known group, or else the member at its listed endpoint. */
static void add_member(arena_t *arena, exchange_list_t *questions, roster_list_t rosters,
                       uint64_t member) {
    size_t before = questions->count;
    for (const roster_t *roster = rosters.items; roster < rosters.items + rosters.count; roster++)
        for (size_t i = 0; roster->member == member && i < roster->replicas.count; i++)
            add_question(arena, questions, member, roster->replicas.items[i].id);
    if (questions->count == before)
        add_question(arena, questions, member, 0);
}

static void poll_rosters(client_t *self, arena_t *arena) {
    roster_list_t rosters = client_rosters(self, arena);
    cluster_t cluster = client_cluster(self, arena);
    exchange_list_t questions = {0};
    for (size_t i = 0; i < cluster.members.count; i++)
        add_member(arena, &questions, rosters, cluster.members.items[i].id);
    /* Even a follower of the directory can say where its primary is. */
    if (!cluster.version && !rosters.count)
        add_question(arena, &questions, 0, 0);
    for (size_t i = 0; !cluster.version && i < rosters.count; i++)
        add_member(arena, &questions, rosters, rosters.items[i].member);
    client_ask_all(self, arena, questions.items, questions.count, ASK_MS);
    for (const exchange_t *each = questions.items; each < questions.items + questions.count; each++)
        if (each->problem.status == ST_OK && roster_is_valid(each->reply))
            client_take_roster(self, each->reply);
}

int64_t roster_poller_step(void *context, arena_t *arena) {
    client_t *self = context;
    if (!self->has_replicas)
        return MINUTE_MS;
    if (clock_steady_ms() >= self->poll_at_ms || self->polled_version != self->version ||
        client_wants_rosters(self)) {
        self->polled_version = self->version;
        poll_rosters(self, arena);
        self->poll_at_ms = clock_steady_ms() + USUAL_PAUSE_MS;
    }
    return SHORTEST_PAUSE_MS;
}
