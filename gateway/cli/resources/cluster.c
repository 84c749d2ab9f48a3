/* shortwire cluster, shortwire replicas and shortwire regions */
#include <inttypes.h>

#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/terminal/confirm.h"
#include "gateway/cli/terminal/progress.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/clock.h"
#include "proto/model/url/percent.h"

enum { RANGES_SHOWN = 10, CHECK_MS = 200, STUCK_AFTER_MS = 60000 };

static const char *count_text(arena_t *arena, const json_t *object, const char *field) {
    return json_is_integer(json_object_get(object, field))
               ? arena_printf(arena, "%" PRIu64, reply_count(object, field)).ptr
               : "?";
}

static bool is_up(const json_t *member) {
    return json_is_true(json_object_get(member, "up"));
}

static const char *up_text(const json_t *member) {
    return is_up(member) ? "up" : "DOWN";
}

static bool has_problem(const json_t *member) {
    return json_is_string(json_object_get(member, "problem"));
}

static void print_problem(const json_t *member) {
    if (has_problem(member))
        terminal_print("  Disk problem: %s.", reply_text(member, "problem", ""));
}

static void print_members(arena_t *arena, const json_t *cluster) {
#define ROW "%-10s %-16s  %-4s  %-8s %5s %10s %7s  %s"
    const char *beside = "(with the directory)";
    terminal_print(ROW, "ROLE", "ID", "UP", "STATE", "SLOTS", "LINKS", "VERSION", "ENDPOINT");
    static const char *const roles[] = {"directory", "allocator", "analytics"};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        const json_t *member = json_object_get(cluster, roles[i]);
        terminal_print(ROW, roles[i], reply_text(member, "id", "(has not joined)"), up_text(member),
                       "", "", "", count_text(arena, member, "version"),
                       reply_text(member, "endpoint", i && json_is_object(member) ? beside : ""));
        print_problem(member);
    }
    const json_t *shards = json_object_get(cluster, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        terminal_print(ROW, "shard", reply_text(shard, "id", "?"), up_text(shard),
                       reply_text(shard, "state", "?"), count_text(arena, shard, "slots"),
                       count_text(arena, shard, "links"), count_text(arena, shard, "version"),
                       reply_text(shard, "endpoint", beside));
        print_problem(shard);
    }
}

static const char *replica_state(const json_t *group, const json_t *replica) {
    bool is_primary =
        json_equal(json_object_get(group, "primary"), json_object_get(replica, "endpoint"));
    if (has_problem(replica))
        return is_primary ? "DISK, primary" : "DISK";
    if (json_is_false(json_object_get(replica, "up")))
        return "DOWN";
    if (!json_is_true(json_object_get(replica, "in_sync")))
        return "catching up";
    return is_primary ? "primary" : "in sync";
}

static void print_group(arena_t *arena, const json_t *group) {
#define REPLICA_ROW "  %-16s  %-13s %8s %7s  %-12s  %s"
    const json_t *replicas = json_object_get(group, "replicas"),
                 *warnings = json_object_get(group, "warnings");
    size_t in_sync = json_array_size(json_object_get(group, "in_sync")), problems = 0;
    for (size_t i = 0; i < json_array_size(replicas); i++)
        problems += has_problem(json_array_get(replicas, i));
    slice_t summary =
        problems ? arena_printf(arena, "%zu of %zu with a DISK PROBLEM, %zu in sync", problems,
                                json_array_size(replicas), in_sync)
                 : arena_printf(arena, "%zu of %zu in sync", in_sync, json_array_size(replicas));
    terminal_print("%s", "");
    terminal_print("The %s group %s: epoch %" PRIu64 ", %s", reply_text(group, "role", "?"),
                   reply_text(group, "group", "?"), reply_count(group, "epoch"), summary.ptr);
    terminal_print(REPLICA_ROW, "REPLICA", "STATE", "LAG", "VERSION", "ZONE", "ENDPOINT");
    for (size_t i = 0; i < json_array_size(replicas); i++) {
        const json_t *replica = json_array_get(replicas, i);
        terminal_print(REPLICA_ROW, reply_text(replica, "id", "?"), replica_state(group, replica),
                       count_text(arena, replica, "lag"), count_text(arena, replica, "version"),
                       reply_text(replica, "zone", "-"), reply_text(replica, "endpoint", "?"));
    }
    for (size_t i = 0; i < json_array_size(warnings); i++)
        terminal_print("  Warning: %.*s.",
                       SLICE_ARG(slice_of(json_string_value(json_array_get(warnings, i)))));
}

static void print_regions(arena_t *arena, const json_t *cluster) {
#define PEER_ROW "  %-6s  %-10s %10s %7s  %s%s"
    const json_t *peers = json_object_get(cluster, "peers");
    if (!json_array_size(peers) && !reply_count(cluster, "region"))
        return;
    terminal_print("%s", "");
    terminal_print("This is region %" PRIu64 ", which is %s. The others:",
                   reply_count(cluster, "region"), reply_text(cluster, "region_state", "?"));
    terminal_print(PEER_ROW, "REGION", "STATE", "LAG (MS)", "VERSION", "ENDPOINT", "");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        terminal_print(PEER_ROW, count_text(arena, peer, "region"), reply_text(peer, "state", "?"),
                       count_text(arena, peer, "lag_ms"), count_text(arena, peer, "version"),
                       reply_text(peer, "endpoint", "-"),
                       json_is_true(json_object_get(peer, "copying")) ? "  (being copied)" : "");
    }
}

static void print_version(arena_t *arena, const json_t *cluster) {
    const json_t *reasons = json_object_get(cluster, "version_waits_for");
    terminal_print("The deployment is at version %s.%s", count_text(arena, cluster, "version"),
                   json_array_size(reasons) ? " It cannot rise yet:" : "");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        terminal_print("  %.*s",
                       SLICE_ARG(slice_of(json_string_value(json_array_get(reasons, i)))));
}

static bool can_move(const json_t *cluster) {
    const json_t *shards = json_object_get(cluster, "shards");
    bool are_up = is_up(json_object_get(cluster, "directory"));
    for (size_t i = 0; i < json_array_size(shards); i++)
        are_up &= is_up(json_array_get(shards, i));
    return are_up;
}

static void print_moves(arena_t *arena, const json_t *cluster) {
    const json_t *moves = json_object_get(cluster, "moves");
    uint64_t moving = reply_count(cluster, "moving_slots");
    if (!moving)
        terminal_print("No slots are moving.");
    else
        terminal_print("%" PRIu64 " slots have yet to move%s.%s", moving,
                       can_move(cluster) ? "" : "; some may be waiting for a process that is down",
                       json_array_size(moves) ? " Now:" : "");
    for (size_t i = 0; i < json_array_size(moves); i++) {
        const json_t *move = json_array_get(moves, i);
        terminal_print("  %s slots from %s to %s, %s of %s links copied",
                       count_text(arena, move, "slots"), reply_text(move, "from", "?"),
                       reply_text(move, "to", "?"), count_text(arena, move, "links_copied"),
                       count_text(arena, move, "links"));
    }
}

static void print_ranges(arena_t *arena, const json_t *cluster) {
#define RANGE_ROW "%-16s  %12s  %12s  %-9s  %s"
    const json_t *ranges = json_object_get(cluster, "ranges");
    terminal_print("The next free ID is %s. The newest ranges:",
                   count_text(arena, cluster, "current_counter"));
    terminal_print(RANGE_ROW, "GATEWAY RUN", "FIRST", "LAST", "STATUS", "LEASED");
    for (size_t i = 0; i < json_array_size(ranges) && i < RANGES_SHOWN; i++) {
        const json_t *range = json_array_get(ranges, i);
        terminal_print(RANGE_ROW, reply_text(range, "service_instance_id", "?"),
                       count_text(arena, range, "start_range"),
                       count_text(arena, range, "end_range"), reply_text(range, "status", "?"),
                       reply_text(range, "allocated_at", "?"));
    }
}

static status_t show_status(invocation_t *invocation) {
    json_t *cluster;
    TRY(remote_call(invocation->remote, &(call_t){.path = "/cluster"}, &cluster));
    if (invocation_flag(invocation, "json")) {
        terminal_print("%s", json_text(invocation->arena, cluster).ptr);
    } else {
        const json_t *groups = json_object_get(cluster, "groups");
        print_members(invocation->arena, cluster);
        for (size_t i = 0; i < json_array_size(groups); i++)
            print_group(invocation->arena, json_array_get(groups, i));
        print_regions(invocation->arena, cluster);
        terminal_print("%s", "");
        print_version(invocation->arena, cluster);
        print_moves(invocation->arena, cluster);
        terminal_print("%s", "");
        print_ranges(invocation->arena, cluster);
    }
    json_decref(cluster);
    return ST_OK;
}

const command_t cluster_status_command = {
    .name = "cluster status",
    .summary = "Show the roles, their slots, links and replicas, regions, moves and ID ranges",
    .examples = "--data /var/lib/shortwire\n--json",
    .flags = {{"json", NULL, "Print the server's reply, for scripts"}},
    .is_remote = true,
    .run = show_status,
};

typedef struct {
    bool is_drained;
    uint64_t slots;
    bool can_move;
} drain_state_t;

/* Takes the reply. A shard that the directory no longer lists was drained and then stopped. A
 * gateway's own list may be from before it joined. */
static drain_state_t drain_state_of(json_t *cluster, const char *id) {
    drain_state_t state = {.is_drained = is_up(json_object_get(cluster, "directory")),
                           .can_move = can_move(cluster)};
    const json_t *shards = json_object_get(cluster, "shards");
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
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
        if (state.can_move || state.slots != slots_before)
            stuck_at_ms = clock_steady_ms() + STUCK_AFTER_MS;
        if (clock_steady_ms() > stuck_at_ms)
            return problem_set(invocation->problem, ST_UNAVAILABLE,
                               "the drain waits for a process that is down (see `shortwire cluster "
                               "status`), and goes on when that is back");
    }
    return ST_OK;
}

/* The server itself refuses to drain the last active shard. */
static bool leaves_no_healthy_shard(const json_t *cluster, const char *id) {
    const json_t *shards = json_object_get(cluster, "shards");
    bool is_active = false, has_other = false, has_healthy_other = false;
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *shard = json_array_get(shards, i);
        if (strcmp(reply_text(shard, "state", ""), "active") != 0)
            continue;
        bool is_named = slice_equal_nocase(slice_of(reply_text(shard, "id", "")), slice_of(id));
        is_active |= is_named;
        has_other |= !is_named;
        has_healthy_other |= !is_named && is_up(shard) && !has_problem(shard);
    }
    return is_active && has_other && !has_healthy_other;
}

static status_t confirm_drain(invocation_t *invocation, const char *id) {
    json_t *cluster;
    TRY(remote_call_with_retries(invocation->remote, &(call_t){.path = "/cluster"}, &cluster));
    bool is_risky = leaves_no_healthy_shard(cluster, id);
    json_decref(cluster);
    return is_risky ? confirm_warning(
                          "no other shard is healthy. Every link would be left to shards that are "
                          "down or have a disk problem, and a drain cannot be taken back.",
                          invocation_flag(invocation, "yes"), invocation->problem)
                    : ST_OK;
}

static status_t drain(invocation_t *invocation) {
    const char *id = invocation->operands[0];
    TRY(confirm_drain(invocation, id));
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
    .flags = {{"no-wait", NULL, "Return once the drain has begun"}, YES_FLAG},
    .is_remote = true,
    .run = drain,
};

/* clang-format off */
const command_t cluster_commands[] = {
    {.name = "replicas promote",
     .summary = "Make a replica that is in sync its group's primary",
     .operands = "ID",
     .examples = "5d1c0a9e7b3f2c48",
     CALLS(.method = "POST", .path = "/cluster/replicas/{}/promote", .done = "Promoted the replica")},
    {.name = "replicas remove",
     .summary = "Take a replica out of its group for good",
     .operands = "ID",
     .examples = "5d1c0a9e7b3f2c48",
     CALLS(.method = "DELETE", .path = "/cluster/replicas/{}", .done = "Removed the replica")},
    {.name = "regions take-over",
     .summary = "Let home decide the codes of a region that is gone for good",
     .operands = "NUMBER",
     .examples = "2",
     CALLS(.method = "POST", .path = "/cluster/regions/{}/take-over",
           .done = "What had not left it is lost. Home is taking over region")},
    {0},
};
/* clang-format on */
