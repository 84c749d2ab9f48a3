/* Protects the links of a shard that has lost changes: the directory resends their revocations, and
 * reserves the codes that may have been generated. */
#include "proto/model/links/lost_codes.h"
#include "storage/allocator/ranges.h"
#include "storage/directory/kinds.h"
#include "storage/directory/revocations.h"
#include "storage/repair/rebuild.h"

status_t rebuild_revocation(const view_t *view, slice_t key, slice_t record, change_t *change) {
    (void)key;
    revocation_t before;
    TRY(view_decode(view, &revocation_type, arena_copy(view->arena, record), &before));
    revocation_t after = before;
    after.expires_from_set_at_ms = 0;
    if (before.host.len || before.stored_code.len || !before.expires_from_set_at_ms)
        revocations_store(change, view->arena, &before, &after);
    return ST_OK;
}

static status_t load_counter(const identity_t *allocator, arena_t *arena, counter_t *counter,
                             problem_t *problem) {
    view_t view = {.arena = arena, .problem = problem};
    view.store =
        store_open_to_read(allocator->directory, &(store_options_t){.cache_mb = 1}, problem);
    status_t status = view.store ? VIEW_LOAD(&view, FAMILY_RECORDS, COUNTER_KEY, counter, counter)
                                 : problem->status;
    store_close(&view.store);
    return allow_missing(status);
}

static status_t list_lost_codes(journal_t *journal, const identity_t *allocator, int64_t now_ms,
                                const view_t *view) {
    arena_t *arena = view->arena;
    cluster_t cluster;
    counter_t counter = {0};
    TRY(VIEW_LOAD(view, FAMILY_RECORDS, CLUSTER_KEY, cluster, &cluster));
    TRY(load_counter(allocator, arena, &counter, view->problem));
    uint64_t region = cluster.region_ownership.own;
    if (counter.permutation_key.len)
        id_spans_add(&cluster.lost_codes, arena,
                     (id_span_t){counter.permutation_key, region, counter.current_counter});
    id_spans_add(&cluster.lost_codes, arena,
                 (id_span_t){derived_code_key(arena, cluster.hash_key), region, DERIVED_CODE_IDS});
    cluster.version++;
    change_t change = {0};
    change_put(&change, arena, CLUSTER_KEY, ENCODE(arena, cluster, &cluster));
    return journal_submit(journal, change, now_ms, view->problem);
}

status_t repair_protect_lost_links(identity_t *directory, const identity_t *allocator,
                                   int64_t now_ms, problem_t *problem) {
    store_t *store = store_open(directory, &(store_options_t){.cache_mb = 8}, problem);
    journal_t *journal = store ? journal_open(store, NULL, 1, problem) : NULL;
    status_t status = journal ? ST_OK : problem->status;
    arena_t arena = {0};
    if (journal && allocator) {
        view_t view = journal_view(journal, &arena, problem);
        status = list_lost_codes(journal, allocator, now_ms, &view);
    }
    if (journal && status == ST_OK)
        status = journal_submit_for_each(journal, DIRECTORY_LINK_REVOCATION, rebuild_revocation,
                                         now_ms, problem);
    if (journal && status == ST_OK)
        status = journal_commit(journal, now_ms, problem);
    arena_free(&arena);
    journal_close(&journal);
    store_close(&store);
    return status;
}
