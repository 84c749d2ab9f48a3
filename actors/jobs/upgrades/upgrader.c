/* The job that raises the deployment's version. While that is below the program's, it asks every
 * actor, replica and region what it runs. */
#include <inttypes.h>

#include "actors/jobs/job.h"
#include "actors/jobs/upgrades/survey.h"
#include "proto/base/log.h"

enum { ASK_MS = 1000, ROUND_MS = 500, AGREEING_ROUND_MS = 50 };

typedef struct {
    exchange_list_t exchanges;
    text_list_t names; /* of the process that each is for */
} questions_t;

static void add_question(questions_t *questions, arena_t *arena, uint64_t member, uint64_t replica,
                         slice_t name) {
    exchange_t question = EXCHANGE(VERSION_STATUS, NULL, ARENA_ARRAY(arena, version_status_t, 1));
    question.member = member;
    question.replica = replica;
    LIST_ADD(arena, questions->exchanges) = question;
    LIST_ADD(arena, questions->names) = name;
}

/* The rosters are asked for afresh, since the client's own may lack a replica or a whole group. */
static questions_t list_actors(const job_host_t *host, survey_t *survey) {
    arena_t *arena = survey->arena;
    member_list_t members = survey->cluster->members;
    exchange_t *asks = ARENA_ARRAY(arena, exchange_t, members.count);
    roster_t *rosters = ARENA_ARRAY(arena, roster_t, members.count);
    for (size_t i = 0; i < members.count; i++) {
        asks[i] = EXCHANGE(GROUP_ROSTER, NULL, &rosters[i]);
        asks[i].member = members.items[i].id;
    }
    client_ask_all(host->client, arena, asks, members.count, ASK_MS);
    questions_t questions = {0};
    for (size_t i = 0; i < members.count; i++) {
        const member_t *member = &members.items[i];
        const char *role = role_name(member->role);
        slice_t name =
            arena_printf(arena, "the %s %016" PRIx64 "%s%.*s", role, member->id,
                         member->endpoint.len ? " at " : "", SLICE_ARG(member->endpoint));
        if (asks[i].problem.status == ST_NOT_FOUND) {
            add_question(&questions, arena, member->id, 0, name);
        } else if (asks[i].problem.status != ST_OK || !roster_is_valid(&rosters[i])) {
            survey_add_actor(survey, name.ptr, 0, NULL);
        } else {
            client_take_roster(host->client, &rosters[i]);
            /* The replicas in one serve share an address, and so are named once. */
            for (const replica_t *each = rosters[i].replicas.items;
                 each < rosters[i].replicas.items + rosters[i].replicas.count; each++)
                add_question(&questions, arena, member->id, each->id,
                             arena_printf(arena, "the replica at %.*s", SLICE_ARG(each->endpoint)));
        }
    }
    return questions;
}

static void ask_actors(const job_host_t *host, survey_t *survey) {
    questions_t questions = list_actors(host, survey);
    client_ask_all(host->client, survey->arena, questions.exchanges.items,
                   questions.exchanges.count, ASK_MS);
    for (size_t i = 0; i < questions.exchanges.count; i++) {
        const exchange_t *question = &questions.exchanges.items[i];
        survey_add_actor(survey, questions.names.items[i].ptr, question->program,
                         question->problem.status == ST_OK ? question->reply : NULL);
    }
}

/* Home asks every other region, and they ask only home. */
static void ask_regions(const job_host_t *host, survey_t *survey) {
    const cluster_t *here = survey->cluster;
    for (const region_t *region = here->regions.items;
         region < here->regions.items + here->regions.count; region++) {
        if (!region_is_live(region) ||
            (region->number == HOME_REGION) == (here->region_ownership.own == HOME_REGION))
            continue;
        client_t *client = client_of_region(host->client, region->number);
        cluster_t there = {0};
        exchange_t watch = EXCHANGE(CLUSTER_WATCH, NULL, &there);
        bool has_answered = client &&
                            client_ask(client, survey->arena, &watch, ASK_MS, NULL) == ST_OK &&
                            there.deployment == region->deployment;
        survey_add_region(survey, region->number, has_answered ? watch.program : 0, &there);
    }
}

static int64_t run_round(job_t *job, arena_t *arena) {
    const job_host_t *host = job->host;
    cluster_t known = client_cluster(host->client, arena), *cluster = &known;
    if (!cluster->version || cluster_deployment_version(cluster) >= program_version)
        return JOB_AWAIT_CLUSTER;
    survey_t survey = survey_begin(arena, cluster, host->is_exposed);
    ask_actors(host, &survey);
    ask_regions(host, &survey);
    version_report_t report = survey_conclude(&survey);
    bool has_risen = report.deployment_version != cluster->deployment_version;
    if (!has_risen && slice_equal(ENCODE(arena, upgrade, &report.upgrade),
                                  ENCODE(arena, upgrade, &cluster->upgrade)))
        return ROUND_MS;
    if (client_ask(host->client, arena, &EXCHANGE(VERSION_REPORT, &report, NULL), ASK_MS, NULL) ==
            ST_OK &&
        has_risen)
        log_info("directory", "the deployment is now at version %" PRIu64,
                 report.deployment_version);
    return !host->is_exposed || report.upgrade.minimum == program_version ? AGREEING_ROUND_MS
                                                                          : ROUND_MS;
}

const job_code_t upgrader_job = {.step = run_round};
