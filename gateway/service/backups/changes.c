#include "gateway/service/backups/changes.h"

#include <inttypes.h>

#include "gateway/service/backups/snapshot.h"
#include "proto/model/cluster/balance.h"

enum {
    /* Short, so that a member that hangs does not hold back the backup of the others. */
    ASK_MS = 600,
    /* A page is read on the thread that also serves redirects. */
    PAGE_BYTES = 256 * 1024,
    /* A page has at least one change, however large, so the whole needs a bound of its own. */
    ROUND_BYTES = 8 * 1024 * 1024,
};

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
    TRY(snapshot_check_roles(cluster, operation->problem));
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
    client_ask_all(operation->service->client, arena, exchanges + 1, members.count - 1, ASK_MS);
    client_ask_all(operation->service->client, arena, exchanges, 1, ASK_MS);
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
