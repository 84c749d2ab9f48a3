/* What a client does about a shard that answers `moved`, so that it does not depend on the
 * directory, which may have died in the middle of a slot switch. */
#include "proto/base/clock.h"
#include "proto/client/client_state.h"

enum { ASK_MS = 250 };

static status_t ask(client_t *client, arena_t *arena, uint64_t shard, exchange_t *exchange,
                    int64_t give_up_at_ms) {
    int64_t left_ms = give_up_at_ms - clock_steady_ms();
    exchange->member = shard;
    exchange->has_short_timeout = true;
    client_ask_here(client, arena, exchange, 1, MIN(left_ms, ASK_MS));
    return exchange->problem.status;
}

/* The source's copy cannot change behind its fence, and the target takes no write while its move is
 * pending. So that copy was the link's current state at the moment when the target answered. */
bool moved_resolve_fenced(client_t *client, arena_t *arena, exchange_t *resolve,
                          int64_t give_up_at_ms) {
    move_t move = client_cluster(client, arena).move;
    slot_set_t moving = slot_set_of_bytes(move.slots);
    if (!move.id || !slot_set_has(&moving, resolve->slot) ||
        ask(client, arena, move.target, &EXCHANGE(MOVE_PENDING, &(move_name_t){move.id}, NULL),
            give_up_at_ms) != ST_OK)
        return false;
    fenced_link_t link = {move.id, *(const link_name_t *)resolve->request};
    exchange_t read = EXCHANGE(FENCED_RESOLVE, &link, resolve->reply);
    status_t status = ask(client, arena, move.source, &read, give_up_at_ms);
    if (status != ST_OK && status != ST_NOT_FOUND && !read.elsewhere)
        return false;
    resolve->problem = read.problem;
    resolve->position = read.position;
    resolve->elsewhere = read.elsewhere;
    /* The target may take writes at any moment, and the source's log would not show them. */
    resolve->is_stale = true;
    return true;
}

void moved_share_cluster(client_t *client, arena_t *arena, unsigned slot, int64_t give_up_at_ms) {
    cluster_t own = client_cluster(client, arena);
    const member_t *owner = cluster_slot_owner(&own, slot);
    const uint64_t shards[] = {own.move.target, own.move.source,
                               owner && owner->id != own.move.source ? owner->id : 0};
    for (size_t i = 0; i < COUNT_OF(shards); i++) {
        cluster_t newer = {0};
        if (shards[i] && ask(client, arena, shards[i], &EXCHANGE(CLUSTER_SHARE, &own, &newer),
                             give_up_at_ms) == ST_OK)
            client_offer_cluster(client, &newer);
    }
}
