/* Well-formed requests with any content, served by real actors on stores under $TMPDIR. The stores
 * last from one input to the next, so a finding may need the run before it. */
#include <stdlib.h>

#include "actors/allocator/allocator.h"
#include "actors/analytics/analytics.h"
#include "actors/directory/directory.h"
#include "actors/runtime/engine.h"
#include "actors/shard/shard.h"
#include "proto/base/file.h"
#include "proto/model/links/audit.h"
#include "proto/model/links/revocation_state.h"
#include "storage/directory/kinds.h"
#include "storage/shard/keys.h"
#include "targets.h"

#define NOW_MS INT64_C(1893456000000)

enum { INPUTS_A_STORE = 2000, MAX_REQUESTS = 4 };

typedef struct {
    const actor_t *actor;
    identity_t *identity;
    engine_t *engine;
} local_actor_t;

static local_actor_t local_actors[] = {[ROLE_DIRECTORY] = {.actor = &directory_actor},
                                       [ROLE_SHARD] = {.actor = &shard_actor},
                                       [ROLE_ALLOCATOR] = {.actor = &allocator_actor},
                                       [ROLE_ANALYTICS] = {.actor = &analytics_actor}};

static void ask(const local_actor_t *local_actor, arena_t *arena, uint64_t type, slice_t body) {
    static uint64_t last_id;
    char id[REQUEST_ID_BYTES] = {0};
    big_endian_write(id, ++last_id, 8);
    wire_request_t request = {WIRE_VERSION, {id, sizeof id},
                              type,         body,
                              NOW_MS + 1,   .member = local_actor->identity->member};
    queued_request_t queued = {0};
    queue_t writes = {0}, answered = {0};
    queue_push(&writes, &queued);
    if (engine_accept(local_actor->engine, &queued, ENCODE(arena, wire_request, &request))) {
        if (queued.message->queue == QUEUE_WRITE)
            engine_write(local_actor->engine, &writes, &answered, NOW_MS);
        else
            while (!engine_read(local_actor->engine, &queued, NOW_MS, false))
                continue;
    }
    INVARIANT(DECODE(arena, wire_reply, queued.reply, &(wire_reply_t){0}));
    arena_free(&queued.arena);
}

static void give_all_slots(const local_actor_t *shard, arena_t *arena) {
    char map[2 * SLOT_COUNT] = {0};
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        map[2 * slot + 1] = 1;
    member_t member = {.id = shard->identity->member, .role = ROLE_SHARD, .number = 1};
    cluster_t cluster = {.version = INT32_MAX,
                         .members = {&member, 1},
                         .map_epoch = 1,
                         .slot_map = {map, sizeof map}};
    ask(shard, arena, MSG_SLOTS_ASSIGN, ENCODE(arena, cluster, &cluster));
}

static void close_all(void) {
    for (role_t role = ROLE_DIRECTORY; role < COUNT_OF(local_actors); role++) {
        engine_close(&local_actors[role].engine);
        if (local_actors[role].identity)
            path_remove(local_actors[role].identity->directory, &(problem_t){0});
        identity_close(&local_actors[role].identity);
    }
}

static void open_all(arena_t *arena) {
    static settings_t settings;
    settings = settings_defaults();
    settings.min_free_mb = 0;
    for (role_t role = ROLE_DIRECTORY; role < COUNT_OF(local_actors); role++) {
        local_actor_t *local_actor = &local_actors[role];
        const char *path;
        problem_t problem;
        INVARIANT(directory_make_temporary(arena, &path, &problem) == ST_OK);
        local_actor->identity = identity_open(path, role, &problem);
        INVARIANT(local_actor->identity);
        local_actor->engine = engine_open(local_actor->actor, local_actor->identity, &settings,
                                          false, NOW_MS, &problem);
        INVARIANT(local_actor->engine);
    }
    give_all_slots(&local_actors[ROLE_SHARD], arena);
}

/* What another region sends is records within a record, under keys that must fit them. */
static void feed(arena_t *arena, slice_t *input) {
    link_t *link = generate(arena, &link_type, input);
    audit_entry_t *entry = generate(arena, &audit_entry_type, input);
    decision_t *decision = generate(arena, &decision_type, input);
    revocation_state_t *revocation_state = generate(arena, &revocation_state_type, input);
    raw_record_t records[] = {
        {shard_key(arena, RECORD_LINK, &link->name), ENCODE(arena, link, link)},
        {shard_audit_key(arena, &entry->name, entry->version), ENCODE(arena, audit_entry, entry)},
        {shard_decision_key(arena, &decision->name, decision->number),
         ENCODE(arena, decision, decision)},
        {account_key(arena, DIRECTORY_REVOCATION_STATE, SLICE("")),
         ENCODE(arena, revocation_state, revocation_state)}};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        /* Under a new member, the first sequence number is the right one. */
        static uint64_t member;
        region_delivery_t delivery = {.bookmark = {1, ++member, .sequence = 1},
                                      .records = {&records[i], 1}};
        ask(&local_actors[i + 1 < COUNT_OF(records) ? ROLE_SHARD : ROLE_DIRECTORY], arena,
            MSG_REGION_DELIVER, ENCODE(arena, region_delivery, &delivery));
    }
}

void fuzz_actors(arena_t *arena, slice_t input) {
    static unsigned inputs;
    if (inputs++ % INPUTS_A_STORE == 0) {
        close_all();
        open_all(arena);
        if (inputs == 1)
            atexit(close_all);
    }
    for (int i = 0; i < MAX_REQUESTS && input.len; i++) {
        uint8_t type = take_byte(&input);
        const message_t *message = message_of(type);
        if (!type)
            feed(arena, &input);
        bool is_of_feed =
            type == MSG_REGION_CHANGES || type == MSG_REGION_COPY || type == MSG_REGION_DELIVER;
        if (!message || (!message->role && !is_of_feed))
            continue;
        const local_actor_t *local_actor = &local_actors[!is_of_feed             ? message->role
                                                         : take_byte(&input) & 1 ? ROLE_SHARD
                                                                                 : ROLE_DIRECTORY];
        ask(local_actor, arena, type,
            codec_encode(arena, message->request, generate(arena, message->request, &input)));
        engine_tick(local_actor->engine, true, NOW_MS);
    }
}
