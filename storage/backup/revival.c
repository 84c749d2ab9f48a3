#include "storage/backup/revival.h"

#include "proto/model/generated_code.h"
#include "proto/model/timestamp.h"
#include "storage/allocator/ranges.h"
#include "storage/analytics/totals.h"
#include "storage/core/journal.h"
#include "storage/directory/keys.h"
#include "storage/directory/revocations.h"

enum { CACHE_MB = 8 };

typedef status_t store_step_fn(revival_t *self, role_t role, journal_t *journal);

static identity_t identity_of(const revival_t *self, size_t index) {
    const saved_store_t *saved = &self->manifest->stores.items[index];
    return (identity_t){.directory = (char *)self->directories[index],
                        .role = (role_t)saved->role,
                        .member = saved->member,
                        .deployment = self->manifest->deployment,
                        .format = saved->format};
}

static status_t with_each_store(revival_t *self, store_step_fn *step) {
    for (size_t i = 0; i < self->manifest->stores.count; i++) {
        identity_t identity = identity_of(self, i);
        store_options_t options = {.cache_mb = CACHE_MB};
        if (identity.role == ROLE_ANALYTICS)
            options.merge = analytics_merge;
        store_t *store = store_open(&identity, &options, self->problem);
        journal_t *journal = store ? journal_open(store, NULL, 1, self->problem) : NULL;
        status_t status = journal ? step(self, identity.role, journal) : self->problem->status;
        journal_close(&journal);
        store_close(&store);
        TRY(status);
    }
    return ST_OK;
}

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* Raises the mark past what can have become of these values since that time. Neither an epoch nor
 * a cluster version rises a thousand times a second for long. */
static void pass(revival_t *self, int64_t since_ms, uint64_t counter, uint64_t epoch) {
    uint64_t elapsed_ms =
        (uint64_t)(self->now_ms > since_ms ? self->now_ms - since_ms : 0) + REVIVAL_CLOCK_MARGIN_MS;
    self->mark.counter =
        larger(self->mark.counter, counter + IDS_IN_A_BURST + IDS_PER_MS * elapsed_ms);
    self->mark.epoch = larger(self->mark.epoch, epoch + elapsed_ms);
}

static status_t survey(revival_t *self, role_t role, journal_t *journal) {
    view_t view = journal_view(journal, self->arena, self->problem);
    counter_t counter = {0};
    cluster_t cluster = {0};
    if (role == ROLE_ALLOCATOR)
        TRY(allow_missing(VIEW_LOAD(&view, FAMILY_RECORDS, COUNTER_KEY, counter, &counter)));
    if (role == ROLE_DIRECTORY)
        TRY(allow_missing(VIEW_LOAD(&view, FAMILY_RECORDS, CLUSTER_KEY, cluster, &cluster)));
    pass(self, self->manifest->began_at_ms, counter.current_counter,
         larger(journal_position(journal).epoch, cluster.version));
    return ST_OK;
}

status_t revival_plan(revival_t *self, const restore_mark_t *earlier) {
    if (self->now_ms + REVIVAL_CLOCK_MARGIN_MS < self->manifest->began_at_ms)
        return problem_set(self->problem, ST_STORAGE,
                           "this machine's clock is behind: the backup is of %s. Set the clock, "
                           "since it tells how many codes may have been given out since",
                           timestamp_format(self->arena, self->manifest->began_at_ms).ptr);
    self->mark = (restore_mark_t){.at_ms = self->now_ms};
    TRY(with_each_store(self, survey));
    /* A later backup is either of that restore's deployment, or shows that it was only a drill. */
    if (self->manifest->number <= earlier->newest_backup)
        pass(self, earlier->at_ms, earlier->counter, earlier->epoch);
    self->is_out_of_ids = self->mark.counter + IDS_IN_A_BURST > GENERATED_CODE_IDS;
    return ST_OK;
}

static status_t move_counter(revival_t *self, const view_t *view, change_t *change) {
    counter_t counter;
    TRY(allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, COUNTER_KEY, counter, &counter)));
    counter.current_counter = self->mark.counter;
    counter.last_updated_ms = self->now_ms;
    counter.burst_used = 0;
    if (self->is_out_of_ids) {
        counter.current_counter = 0;
        counter.permutation_key = SLICE("");
        change_delete_range(change, self->arena, range_key(self->arena, 0),
                            range_key(self->arena, UINT64_MAX));
    }
    change_put(change, self->arena, COUNTER_KEY, ENCODE(self->arena, counter, &counter));
    return ST_OK;
}

static bool was_saved(const manifest_t *manifest, uint64_t member) {
    for (size_t i = 0; i < manifest->stores.count; i++)
        if (manifest->stores.items[i].member == member)
            return true;
    return false;
}

static status_t renew_cluster(revival_t *self, const view_t *view, change_t *change) {
    cluster_t cluster;
    TRY(allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, CLUSTER_KEY, cluster, &cluster)));
    member_list_t members = {0};
    u64_list_t retired = {0};
    for (size_t i = 0; i < cluster.members.count; i++) {
        member_t member = cluster.members.items[i];
        /* Until it has joined again, nobody may be sent to the process that it was copied from. */
        member.endpoint = SLICE("");
        if (was_saved(self->manifest, member.id))
            LIST_ADD(self->arena, members) = member;
        else
            LIST_ADD(self->arena, retired) = member.id; /* a drained shard */
    }
    for (size_t i = 0; i < cluster.retired.count; i++)
        LIST_ADD(self->arena, retired) = cluster.retired.items[i];
    cluster.members = members;
    cluster.retired = retired;
    cluster.move = (move_t){0};
    /* They announce themselves again, so a copy that is restored for a drill calls on none of them.
     */
    for (size_t i = 0; i < cluster.regions.count; i++) {
        region_t *region = &cluster.regions.items[i];
        region->endpoints = region->peers = (text_list_t){0};
        if (region->number == HOME_REGION && cluster.duties.own == HOME_REGION)
            region->last_restore = self->mark.epoch;
        cluster.duties.is_recovering |=
            region->number != cluster.duties.own && region_is_live(region);
    }
    cluster.moves_held_until_ms = 0;
    cluster.version = cluster.last_restore = self->mark.epoch;
    change_put(change, self->arena, CLUSTER_KEY, ENCODE(self->arena, cluster, &cluster));
    return ST_OK;
}

static status_t start_epoch(revival_t *self, role_t role, journal_t *journal) {
    view_t view = journal_view(journal, self->arena, self->problem);
    change_t change = {.at_ms = self->now_ms};
    journal_begin(journal, self->now_ms);
    if (role == ROLE_ALLOCATOR)
        TRY(move_counter(self, &view, &change));
    if (role == ROLE_DIRECTORY)
        TRY(renew_cluster(self, &view, &change));
    journal_start_epoch(journal, self->mark.epoch);
    journal_append(journal, &change);
    TRY(journal_apply(journal, &change, self->problem));
    return journal_commit(journal, self->now_ms, self->problem);
}

static status_t unsettle(const revival_t *self, journal_t *journal, const view_t *view,
                         slice_t record) {
    revocation_t settled;
    TRY(view_decode(view, &revocation_type, record, &settled));
    if (!settled.stored_code.len) /* there was no such link */
        return ST_OK;
    revocation_t unsettled = settled;
    unsettled.expires_from_set_at_ms = 0;
    change_t change = {.at_ms = self->now_ms};
    revocations_store(&change, view->arena, &settled, &unsettled);
    journal_append(journal, &change);
    return journal_apply(journal, &change, self->problem);
}

/* The stores were copied one after another, so a shard's copy may lack a revocation that the
 * directory's has as settled. Gateways now bring each one in the set to its link once more. */
static status_t unsettle_revocations(revival_t *self, role_t role, journal_t *journal) {
    if (role != ROLE_DIRECTORY)
        return ST_OK;
    journal_begin(journal, self->now_ms);
    view_t view = journal_view(journal, self->arena, self->problem);
    slice_t prefix = arena_printf(self->arena, "%c", DIRECTORY_LEAVING);
    cursor_t *cursor =
        cursor_open(&view, FAMILY_RECORDS, key_range_of_prefix(self->arena, prefix), SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);)
        status = unsettle(self, journal, &view, arena_copy(self->arena, value));
    TRY(cursor_close(&cursor));
    TRY(status);
    return journal_commit(journal, self->now_ms, self->problem);
}

status_t revival_apply(revival_t *self) {
    TRY(with_each_store(self, start_epoch));
    TRY(with_each_store(self, unsettle_revocations));
    for (size_t i = 0; i < self->manifest->stores.count; i++) {
        identity_t identity = identity_of(self, i);
        TRY(identity_save(&identity, self->problem));
    }
    return ST_OK;
}
