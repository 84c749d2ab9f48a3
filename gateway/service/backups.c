#include "gateway/service/backups.h"

#include <inttypes.h>

#include "proto/model/cluster/balance.h"

enum {
    ATTEMPTS = 3,
    /* For each request about a checkpoint. Making one waits for a flush. */
    CHECKPOINT_ASK_MS = 25000,
    /* Short, so that a member that hangs does not hold back the backup of the others. */
    CHANGES_ASK_MS = 600,
    /* A page is read on the thread that also serves redirects. */
    PAGE_BYTES = 256 * 1024,
    /* A page has at least one change, however large, so the whole needs a bound of its own. */
    ROUND_BYTES = 8 * 1024 * 1024,
};

member_list_t snapshot_members(const cluster_t *cluster, arena_t *arena) {
    member_list_t members = {0};
    for (role_t role = ROLE_DIRECTORY; role < ROLE_GATEWAY; role++) {
        for (size_t i = 0; i < cluster->members.count; i++) {
            const member_t *member = &cluster->members.items[i];
            if (member->role == role && !cluster_is_drained(cluster, member))
                LIST_ADD(arena, members) = *member;
        }
    }
    return members;
}

static status_t check_roles(const cluster_t *cluster, problem_t *problem) {
    if (cluster->map_epoch && cluster_member_in_role(cluster, ROLE_ALLOCATOR) &&
        cluster_member_in_role(cluster, ROLE_ANALYTICS))
        return ST_OK;
    return problem_set(problem, ST_UNAVAILABLE,
                       "not every role has joined yet; try again once they have");
}

static exchange_t *ask_each(const operation_t *operation, member_list_t members,
                            message_type_t type, const checkpoint_request_t *request,
                            void *replies) {
    exchange_t *exchanges = ARENA_ARRAY(operation->arena, exchange_t, members.count);
    for (size_t i = 0; i < members.count; i++) {
        exchanges[i] =
            (exchange_t){.type = type, .member = members.items[i].id, .request = request};
        if (replies)
            exchanges[i].reply = (char *)replies + i * message_of(type)->reply->size;
    }
    client_ask_all(operation->service->client, operation->arena, exchanges, members.count,
                   CHECKPOINT_ASK_MS);
    return exchanges;
}

status_t snapshot_keep(const operation_t *operation, const checkpoint_request_t *request) {
    REQUIRE(operation, OPERATE);
    member_list_t members = operation->cluster.members;
    exchange_t *exchanges = ask_each(operation, members, MSG_CHECKPOINT_KEEP, request, NULL);
    /* Not finding it is no failure: a member may have joined since. One that has lost it says so
     * when its files are asked for. */
    for (size_t i = 0; i < members.count; i++)
        if (exchanges[i].problem.status == ST_OK)
            return ST_OK;
    return exchanges_first_failure(exchanges, members.count, operation->problem);
}

status_t snapshot_ask(const operation_t *operation, member_list_t members, message_type_t type,
                      const checkpoint_request_t *request, void *replies) {
    REQUIRE(operation, OPERATE);
    exchange_t *exchanges = ask_each(operation, members, type, request, replies);
    for (size_t i = 0; i < members.count; i++) {
        const problem_t *failure = &exchanges[i].problem;
        if (failure->status != ST_OK)
            return problem_set(
                operation->problem, failure->status, "a backup needs the %s %016" PRIx64 ": %s",
                role_name(members.items[i].role), members.items[i].id, failure->detail);
    }
    return ST_OK;
}

static status_t ask_directory(const operation_t *operation, exchange_t *exchange) {
    return client_ask(operation->service->client, operation->arena, exchange,
                      operation->service->settings->actor_timeout_ms, operation->problem);
}

/* The hold only spares a retry: comparing the maps is what proves that no slot moved. So a backup
 * goes on without it when the directory's disk is too full for a write. */
static void hold_moves(const operation_t *operation, int64_t duration_ms) {
    client_ask(operation->service->client, operation->arena,
               &EXCHANGE(MOVES_HOLD, &(hold_t){duration_ms}, NULL),
               operation->service->settings->actor_timeout_ms, NULL);
}

static bool have_same_ids(member_list_t left, member_list_t right) {
    bool are_same = left.count == right.count;
    for (size_t i = 0; are_same && i < left.count; i++)
        are_same = left.items[i].id == right.items[i].id;
    return are_same;
}

static status_t checkpoint_all(const operation_t *operation, snapshot_t *self) {
    cluster_t before, after;
    TRY(ask_directory(operation, &EXCHANGE(CLUSTER_WATCH, NULL, &before)));
    TRY(check_roles(&before, operation->problem));
    /* The client must know where the newest members are. */
    client_t *client = operation->service->client;
    uint64_t known = client_cluster_version(client);
    if (known < before.version)
        client_await_cluster(client, known, LONG_POLL_MS);
    self->deployment = before.deployment;
    self->members = snapshot_members(&before, operation->arena);
    self->checkpoints = ARENA_ARRAY(operation->arena, checkpoint_t, self->members.count);
    const checkpoint_request_t request = {.id = self->id};
    /* The directory goes last, so that it has the tenant and the domain of every link. */
    TRY(snapshot_ask(operation, (member_list_t){self->members.items + 1, self->members.count - 1},
                     MSG_CHECKPOINT_MAKE, &request, self->checkpoints + 1));
    TRY(snapshot_ask(operation, (member_list_t){self->members.items, 1}, MSG_CHECKPOINT_MAKE,
                     &request, self->checkpoints));
    TRY(ask_directory(operation, &EXCHANGE(CLUSTER_WATCH, NULL, &after)));
    if (after.map_epoch == before.map_epoch && after.last_restore == before.last_restore &&
        have_same_ids(self->members, snapshot_members(&after, operation->arena)))
        return ST_OK;
    return ST_CHANGED;
}

status_t snapshot_take(const operation_t *operation, snapshot_t *self) {
    REQUIRE(operation, OPERATE);
    status_t status = ST_CHANGED;
    for (int attempt = 0; attempt < ATTEMPTS && status == ST_CHANGED; attempt++) {
        *self = (snapshot_t){.id = (uint64_t)clock_wall_us()};
        hold_moves(operation, MINUTE_MS);
        status = checkpoint_all(operation, self);
        hold_moves(operation, 0);
        operation_t quiet = *operation;
        quiet.problem = &(problem_t){0};
        if (status != ST_OK)
            snapshot_ask(&quiet, self->members, MSG_CHECKPOINT_DROP,
                         &(checkpoint_request_t){.id = self->id}, NULL);
    }
    return status == ST_CHANGED
               ? problem_set(operation->problem, ST_BUSY,
                             "members kept joining or slots kept moving; try again shortly")
               : status;
}

static log_cursor_t cursor_of(const changes_poll_t *poll, uint64_t member) {
    for (size_t i = 0; i < poll->cursors.count; i++)
        if (poll->cursors.items[i].member == member)
            return poll->cursors.items[i];
    return (log_cursor_t){.member = member};
}

static size_t bytes_of(const change_page_t *page) {
    size_t bytes = 0;
    for (size_t i = 0; i < page->changes.count; i++)
        bytes += page->changes.items[i].len;
    return bytes;
}

status_t changes_read_round(const operation_t *operation, const changes_poll_t *poll,
                            changes_round_t *round) {
    REQUIRE(operation, OPERATE);
    arena_t *arena = operation->arena;
    const cluster_t *cluster = &operation->cluster;
    TRY(check_roles(cluster, operation->problem));
    TRY(cluster_require_version(cluster, DEPLOYMENT_V2, operation->problem));
    member_list_t members = snapshot_members(cluster, arena);
    *round = (changes_round_t){cluster->deployment,
                               cluster->last_restore,
                               clock_wall_ms(),
                               cluster->move.id || balance_slots_to_move(cluster),
                               {ARENA_ARRAY(arena, change_page_t, members.count), members.count}};
    change_request_t *requests = ARENA_ARRAY(arena, change_request_t, members.count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, members.count);
    size_t share = ROUND_BYTES / 2 / members.count;
    for (size_t i = 0; i < members.count; i++) {
        requests[i] = (change_request_t){poll->progress, cursor_of(poll, members.items[i].id),
                                         share < PAGE_BYTES ? share : PAGE_BYTES};
        exchanges[i] = EXCHANGE(BACKUP_CHANGES, &requests[i], &round->pages.items[i]);
        exchanges[i].member = members.items[i].id;
        exchanges[i].has_short_timeout = true;
    }
    /* The directory goes last, so that the backup has the tenant and the domain of every link. */
    client_ask_all(operation->service->client, arena, exchanges + 1, members.count - 1,
                   CHANGES_ASK_MS);
    client_ask_all(operation->service->client, arena, exchanges, 1, CHANGES_ASK_MS);
    for (size_t i = 0, bytes = 0; i < members.count; i++) {
        change_page_t *page = &round->pages.items[i];
        if (exchanges[i].problem.status != ST_OK)
            *page = (change_page_t){requests[i].after,
                                    .failure = arena_printf(arena, "the %s %016" PRIx64 ": %s",
                                                            role_name(members.items[i].role),
                                                            members.items[i].id,
                                                            exchanges[i].problem.detail)};
        else if (bytes && bytes + bytes_of(page) > ROUND_BYTES)
            *page = (change_page_t){requests[i].after, .more = true};
        bytes += bytes_of(page);
        page->role = members.items[i].role;
    }
    return ST_OK;
}
