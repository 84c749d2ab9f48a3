#include "gateway/service/imports/send.h"

#include <stdlib.h>

enum { MAP_WAIT_MS = 50 };

typedef struct {
    unsigned region, slot;
    size_t row;
} placement_t;

/* What goes to one shard. */
typedef struct {
    link_import_t request;
    import_outcomes_t reply;
    size_t *rows;
} shard_batch_t;

static int by_place(const void *left, const void *right) {
    const placement_t *a = left, *b = right;
    if (a->region != b->region)
        return a->region < b->region ? -1 : 1;
    if (a->slot != b->slot)
        return a->slot < b->slot ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static shard_batch_t batch_for_shard(arena_t *arena, const slot_set_t *slots,
                                     import_row_t *const *rows, const placement_t *placements,
                                     size_t count, bool is_operator) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += slot_set_has(slots, placements[i].slot);
    shard_batch_t batch = {.request.links.items = ARENA_ARRAY(arena, link_t, size),
                           .rows = ARENA_ARRAY(arena, size_t, size)};
    link_list_t *links = &batch.request.links;
    char *may_take_lost_code = arena_alloc(arena, size);
    batch.request.may_take_lost_code = slice_at(may_take_lost_code, size);
    for (size_t i = 0; i < count; i++) {
        if (slot_set_has(slots, placements[i].slot)) {
            /* The operator may be bringing lost links back from an export. */
            may_take_lost_code[links->count] =
                (char)(is_operator || rows[placements[i].row]->is_derived);
            batch.rows[links->count] = placements[i].row;
            links->items[links->count++] = rows[placements[i].row]->entry.link;
        }
    }
    return batch;
}

/* The placements are all for one region. */
static status_t send_to_region(const operation_t *operation, arena_t *arena,
                               import_row_t *const *rows, const placement_t *placements,
                               size_t count, import_terms_t terms, import_outcome_t *results) {
    enum { FIND_MS = 2000 };
    client_t *client = client_of_region(operation->service->client, placements->region);
    if (!client || !client_await_first_cluster(client, FIND_MS))
        return problem_set(operation->problem, ST_UNAVAILABLE, "its directory has not answered");
    cluster_t cluster = client_cluster(client, arena);
    u64_list_t shards = cluster_slot_owners(&cluster, arena);
    shard_batch_t *batches = ARENA_ARRAY(arena, shard_batch_t, shards.count);
    exchange_t *exchanges = ARENA_ARRAY(arena, exchange_t, shards.count);
    size_t sent = 0;
    for (size_t i = 0; i < shards.count; i++) {
        slot_set_t slots = cluster_slots_of(&cluster, shards.items[i]);
        shard_batch_t *batch = &batches[sent];
        *batch =
            batch_for_shard(arena, &slots, rows, placements, count, operation->caller.is_operator);
        if (!batch->request.links.count)
            continue;
        batch->request.is_dry_run = terms.is_dry_run;
        /* Otherwise a key that may not read links could test its guesses at a destination. */
        batch->request.hides_others_links = !caller_may_read_links(&operation->caller);
        /* By slot, so that it finds whoever has taken the shard's place. */
        const link_name_t *first = &batch->request.links.items[0].name;
        exchanges[sent] = EXCHANGE(LINKS_IMPORT, &batch->request, &batch->reply);
        exchanges[sent].latest_start_ms = terms.latest_start_ms;
        exchanges[sent++].slot = code_slot(first->domain, first->code);
    }
    client_ask_all(client, arena, exchanges, sent, IMPORT_TIMEOUT_MS);
    TRY(exchanges_first_failure(exchanges, sent, operation->problem));
    for (const shard_batch_t *batch = batches; batch < batches + sent; batch++) {
        if (batch->reply.each.len != batch->request.links.count)
            return problem_set(operation->problem, ST_BAD_MESSAGE,
                               "a shard did not answer for every link");
        for (size_t i = 0; i < batch->reply.each.len; i++)
            results[batch->rows[i]] = (uint8_t)batch->reply.each.ptr[i];
    }
    return ST_OK;
}

static status_t send_once(const operation_t *operation, arena_t *arena, import_row_t *const *rows,
                          placement_t *placements, size_t count, import_terms_t terms,
                          import_outcome_t *results) {
    region_ownership_t region_ownership = client_region_ownership(operation->service->client);
    if (region_ownership.is_recovering)
        return problem_set(
            operation->problem, ST_UNAVAILABLE,
            "this region was restored from a backup, and has yet to catch up with the others");
    for (size_t i = 0; i < count; i++)
        placements[i].region =
            region_decider_of(region_ownership, rows[placements[i].row]->entry.link.name.code);
    qsort(placements, count, sizeof *placements, by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        unsigned region = placements[first].region;
        while (end < count && placements[end].region == region)
            end++;
        status_t status =
            send_to_region(operation, arena, rows, placements + first, end - first, terms, results);
        if (status != ST_OK && region != region_ownership.own)
            problem_set(operation->problem, status, "region %u decides some of these codes: %s",
                        region, operation->problem->detail);
        TRY(status);
    }
    return ST_OK;
}

status_t import_send(const operation_t *operation, import_row_t *const *rows, size_t count,
                     import_terms_t terms, import_outcome_t *results) {
    client_t *client = operation->service->client;
    placement_t *placements = ARENA_ARRAY(operation->arena, placement_t, count);
    for (size_t i = 0; i < count; i++) {
        const link_name_t *name = &rows[i]->entry.link.name;
        placements[i] = (placement_t){.slot = code_slot(name->domain, name->code), .row = i};
        results[i] = IMPORT_MOVED;
    }
    int64_t until_ms = clock_steady_ms() + IMPORT_TIMEOUT_MS;
    while (count) {
        if (clock_steady_ms() > until_ms || readiness_is_out_of_time(operation->service->readiness))
            return problem_set(operation->problem, ST_UNAVAILABLE,
                               "links are moving between shards, or this gateway is shutting down");
        uint64_t version = client_cluster_version(client);
        arena_t scratch = {0};
        status_t status = send_once(operation, &scratch, rows, placements, count, terms, results);
        arena_free(&scratch);
        TRY(status);
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            if (results[placements[i].row] == IMPORT_MOVED)
                placements[left++] = placements[i];
        count = left;
        if (count)
            client_await_cluster(client, version, MAP_WAIT_MS);
    }
    return ST_OK;
}
