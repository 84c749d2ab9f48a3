#include <inttypes.h>

#include "gateway/cli/command_list.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/model/url/percent.h"

enum { CHECK_MS = 200, STUCK_AFTER_MS = 60000 };

typedef struct {
    bool is_drained;
    uint64_t slots;
    bool are_all_up;
} drain_state_t;

/* Takes the reply. A shard that the directory no longer lists was drained and then stopped. A
 * gateway's own list may be from before it joined. */
static drain_state_t drain_state_of(json_t *cluster, const char *id) {
    bool is_current = json_is_true(json_object_get(json_object_get(cluster, "directory"), "up"));
    drain_state_t state = {.is_drained = is_current, .are_all_up = is_current};
    const json_t *shards = json_object_get(cluster, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        state.are_all_up &= json_is_true(json_object_get(shard, "up"));
        if (slice_equal_nocase(slice_of(reply_text(shard, "id", "")), slice_of(id))) {
            state.is_drained = strcmp(reply_text(shard, "state", ""), "drained") == 0;
            state.slots = reply_count(shard, "slots");
        }
    }
    json_decref(cluster);
    return state;
}

static status_t await_drained(invocation_t *invocation, const char *id, drain_state_t state) {
    progress_t progress = {.total = state.slots};
    int64_t stuck_at_ms = clock_steady_ms() + STUCK_AFTER_MS;
    while (!state.is_drained) {
        progress_show(&progress, progress.total > state.slots ? progress.total - state.slots : 0,
                      "%" PRIu64 " slots left", state.slots);
        clock_sleep_ms(CHECK_MS);
        json_t *cluster;
        uint64_t slots_before = state.slots;
        TRY(remote_call_with_retries(invocation->remote, &(call_t){.path = "/cluster"}, &cluster));
        state = drain_state_of(cluster, id);
        if (state.are_all_up || state.slots != slots_before)
            stuck_at_ms = clock_steady_ms() + STUCK_AFTER_MS;
        if (clock_steady_ms() > stuck_at_ms)
            return problem_set(invocation->problem, ST_UNAVAILABLE,
                               "the drain waits for a process that is down (see `shortwire cluster "
                               "status`), and goes on when that is back");
    }
    return ST_OK;
}

static status_t drain(invocation_t *invocation) {
    const char *id = invocation->operands[0];
    slice_t encoded = percent_encode(invocation->arena, slice_of(id), "");
    call_t call = {
        .method = "POST",
        .path =
            arena_printf(invocation->arena, "/cluster/shards/%.*s/drain", SLICE_ARG(encoded)).ptr};
    json_t *cluster;
    TRY(remote_call_with_retries(invocation->remote, &call, &cluster));
    drain_state_t state = drain_state_of(cluster, id);
    if (!state.is_drained && invocation_flag(invocation, "no-wait")) {
        terminal_print("Shard %s is draining. Keep it running until `shortwire cluster status` "
                       "shows it as drained.",
                       id);
        return ST_OK;
    }
    TRY(await_drained(invocation, id, state));
    terminal_print("Shard %s is drained, and can be stopped for good.", id);
    return ST_OK;
}

const command_t cluster_drain_command = {
    .name = "cluster drain",
    .summary = "Move a shard's slots to the others, so that it can be stopped for good",
    .operands = "SHARD",
    .examples = "13d41eda2fd26ba5\n13d41eda2fd26ba5 --no-wait",
    .flags = {{"no-wait", NULL, "Return once the drain has begun"}},
    .is_remote = true,
    .run = drain,
};
