#include "actors/jobs/upgrades/upgrader.h"

#include <inttypes.h>

#include "actors/jobs/upgrades/survey.h"
#include "proto/base/log.h"

enum { ASK_MS = 1000, ROUND_MS = 500, AGREEING_ROUND_MS = 50 };

struct upgrader {
    client_t *client;
    bool is_exposed;
    thread_t *thread;
};

typedef struct {
    struct {
        exchange_t *items;
        size_t count;
    } questions;
    text_list_t names; /* of those whom they are for */
} roll_t;

static void add_question(roll_t *roll, arena_t *arena, uint64_t member, uint64_t replica,
                         slice_t name) {
    exchange_t question = EXCHANGE(VERSION_STATUS, NULL, ARENA_ARRAY(arena, version_status_t, 1));
    question.member = member;
    question.replica = replica;
    LIST_ADD(arena, roll->questions) = question;
    LIST_ADD(arena, roll->names) = name;
}

/* The rosters are asked for afresh, since the client's own may lack a replica or a whole group. */
static roll_t list_actors(const upgrader_t *self, survey_t *survey) {
    arena_t *arena = survey->arena;
    member_list_t members = survey->cluster->members;
    exchange_t *asks = ARENA_ARRAY(arena, exchange_t, members.count);
    roster_t *rosters = ARENA_ARRAY(arena, roster_t, members.count);
    for (size_t i = 0; i < members.count; i++) {
        asks[i] = EXCHANGE(GROUP_ROSTER, NULL, &rosters[i]);
        asks[i].member = members.items[i].id;
    }
    client_ask_all(self->client, arena, asks, members.count, ASK_MS);
    roll_t roll = {0};
    for (size_t i = 0; i < members.count; i++) {
        const member_t *member = &members.items[i];
        const char *role = role_name(member->role);
        slice_t name =
            arena_printf(arena, "the %s %016" PRIx64 "%s%.*s", role, member->id,
                         member->endpoint.len ? " at " : "", SLICE_ARG(member->endpoint));
        if (asks[i].problem.status == ST_NOT_FOUND) {
            add_question(&roll, arena, member->id, 0, name);
        } else if (asks[i].problem.status != ST_OK || !roster_is_valid(&rosters[i])) {
            survey_add_actor(survey, name.ptr, 0, NULL);
        } else {
            client_take_roster(self->client, &rosters[i]);
            /* The replicas in one serve share an address, and so are named once. */
            for (const replica_t *each = rosters[i].replicas.items;
                 each < rosters[i].replicas.items + rosters[i].replicas.count; each++)
                add_question(&roll, arena, member->id, each->id,
                             arena_printf(arena, "the replica at %.*s", SLICE_ARG(each->endpoint)));
        }
    }
    return roll;
}

static void ask_actors(const upgrader_t *self, survey_t *survey) {
    roll_t roll = list_actors(self, survey);
    client_ask_all(self->client, survey->arena, roll.questions.items, roll.questions.count, ASK_MS);
    for (size_t i = 0; i < roll.questions.count; i++) {
        const exchange_t *question = &roll.questions.items[i];
        survey_add_actor(survey, roll.names.items[i].ptr, question->program,
                         question->problem.status == ST_OK ? question->reply : NULL);
    }
}

/* Home asks every other region, and they ask only home. */
static void ask_regions(const upgrader_t *self, survey_t *survey) {
    const cluster_t *here = survey->cluster;
    for (const region_t *region = here->regions.items;
         region < here->regions.items + here->regions.count; region++) {
        if (!region_is_live(region) ||
            (region->number == HOME_REGION) == (here->region_ownership.own == HOME_REGION))
            continue;
        client_t *client = client_of_region(self->client, region->number);
        cluster_t there = {0};
        exchange_t watch = EXCHANGE(CLUSTER_WATCH, NULL, &there);
        bool has_answered = client &&
                            client_ask(client, survey->arena, &watch, ASK_MS, NULL) == ST_OK &&
                            there.deployment == region->deployment;
        survey_add_region(survey, region->number, has_answered ? watch.program : 0, &there);
    }
}

/* Returns how long to pause; negative until the cluster changes. */
static int64_t run_round(const upgrader_t *self, arena_t *arena, const cluster_t *cluster) {
    if (!cluster->version || cluster_deployment_version(cluster) >= program_version)
        return -1;
    survey_t survey = survey_begin(arena, cluster, self->is_exposed);
    ask_actors(self, &survey);
    ask_regions(self, &survey);
    version_report_t report = survey_conclude(&survey);
    bool has_risen = report.deployment_version != cluster->deployment_version;
    if (!has_risen && slice_equal(ENCODE(arena, upgrade, &report.upgrade),
                                  ENCODE(arena, upgrade, &cluster->upgrade)))
        return ROUND_MS;
    if (client_ask(self->client, arena, &EXCHANGE(VERSION_REPORT, &report, NULL), ASK_MS, NULL) ==
            ST_OK &&
        has_risen)
        log_info("directory", "the deployment is now at version %" PRIu64,
                 report.deployment_version);
    return !self->is_exposed || report.upgrade.minimum == program_version ? AGREEING_ROUND_MS
                                                                          : ROUND_MS;
}

static void run(void *context) {
    upgrader_t *self = context;
    arena_t arena = {0};
    for (int64_t pause_ms = 0; thread_pause(self->thread, pause_ms); arena_reset(&arena)) {
        cluster_t cluster = client_cluster(self->client, &arena);
        pause_ms = run_round(self, &arena, &cluster);
        if (pause_ms < 0)
            client_pause_until_change(self->client, cluster.version, self->thread);
    }
    arena_free(&arena);
}

upgrader_t *upgrader_start(client_t *client, bool is_exposed) {
    upgrader_t *self = memory_new(sizeof *self);
    *self = (upgrader_t){client, is_exposed, NULL};
    thread_start(&self->thread, "sw-upgrader", run, self);
    return self;
}

void upgrader_stop(upgrader_t **self_p) {
    upgrader_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    free(self);
    *self_p = NULL;
}
