#include "storage/analytics/click_log.h"

#include <stdlib.h>

#include "storage/analytics/keys.h"
#include "storage/analytics/rollup.h"
#include "storage/analytics/seen.h"

/* clang-format off */
#define LOG_END_FIELDS(F, R) \
    F(R, 1, u64, entries) \
    F(R, 2, u64, clicks)
RECORD(log_end, LOG_END_FIELDS);
/* clang-format on */

static status_t load_end(const view_t *view, log_end_t *end) {
    return allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, click_log_end_key(), log_end, end));
}

status_t click_log_total(const view_t *view, uint64_t *clicks) {
    log_end_t end;
    status_t status = load_end(view, &end);
    *clicks = end.clicks;
    return status;
}

static int by_day_then_sequence(const void *left, const void *right) {
    const click_t *a = left, *b = right;
    if (click_day(a) != click_day(b))
        return click_day(a) < click_day(b) ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool is_of_one_day(const click_batch_t *batch) {
    for (size_t i = 1; i < batch->count; i++)
        if (click_day(&batch->clicks[i]) != click_day(&batch->clicks[0]))
            return false;
    return true;
}

/* An entry holds one day's clicks, so that days can be pruned and rebuilt whole. */
static void append_by_day(click_batch_t *batch, uint64_t *number, change_t *change,
                          arena_t *arena) {
    qsort(batch->clicks, batch->count, sizeof *batch->clicks, by_day_then_sequence);
    for (const click_t *click = batch->clicks, *end = click + batch->count; click < end;) {
        uint64_t day = click_day(click);
        batch_writer_t part = {
            .arena = arena, .source = batch->source, .edge_pop = batch->edge_pop};
        while (click < end && click_day(click) == day && !batch_writer_is_full(&part))
            batch_writer_add(&part, click++);
        change_put(change, arena, click_log_key(arena, ++*number, day), batch_writer_finish(&part));
    }
}

status_t click_log_append(const view_t *view, slice_t bytes, change_t *change,
                          click_receipt_t *receipt) {
    arena_t *arena = view->arena;
    click_batch_t batch;
    if (!click_batch_read(arena, bytes, &batch))
        return problem_set(view->problem, ST_BAD_REQUEST, "the batch of clicks is malformed");
    size_t sent = batch.count;
    TRY(seen_keep_new(view, &batch, change));
    *receipt = (click_receipt_t){.accepted = batch.count, .duplicates = sent - batch.count};
    if (!batch.count)
        return ST_OK;

    log_end_t end;
    TRY(load_end(view, &end));
    end.clicks += batch.count;
    if (batch.count == sent && is_of_one_day(&batch))
        change_put(change, arena, click_log_key(arena, ++end.entries, click_day(batch.clicks)),
                   bytes);
    else
        append_by_day(&batch, &end.entries, change, arena);
    change_put(change, arena, click_log_end_key(), ENCODE(arena, log_end, &end));
    return ST_OK;
}

/* The clicks of one link, as a chain through `next`. Positions count from 1; 0 is the end. */
typedef struct {
    slice_t key;
    const click_link_t *link;
    uint32_t first;
} chain_t;

typedef struct {
    journal_t *journal;
    const click_batch_t *batch;
    const uint32_t *next;
    arena_t link_arena;
    buffer_t operand;
} roller_t;

static int by_key(const void *left, const void *right) {
    return slice_compare(((const chain_t *)left)->key, ((const chain_t *)right)->key);
}

static void merge_rollup(roller_t *self, slice_t key, rollup_builder_t *builder) {
    self->operand.len = 0;
    rollup_builder_finish(builder, &self->operand);
    journal_merge(self->journal, key, buffer_slice(&self->operand));
}

static void roll_up_link(roller_t *self, const chain_t *chain, rollup_builder_t *tenant) {
    arena_reset(&self->link_arena);
    rollup_builder_t *link = rollup_builder_new(&self->link_arena);
    for (uint32_t at = chain->first; at; at = self->next[at - 1]) {
        rollup_builder_add(link, &self->batch->clicks[at - 1]);
        rollup_builder_add(tenant, &self->batch->clicks[at - 1]);
    }
    merge_rollup(self, chain->key, link);
}

/* One write a link and one a tenant, in the order of their keys, which RocksDB takes fastest. */
static void roll_up(journal_t *journal, const click_batch_t *batch, arena_t *arena) {
    uint64_t day = click_day(batch->clicks);
    size_t count = batch->links.count;
    chain_t *chains = ARENA_ARRAY(arena, chain_t, count);
    uint32_t *next = ARENA_ARRAY(arena, uint32_t, batch->count);
    for (size_t i = 0; i < count; i++) {
        chains[i].link = &batch->links.items[i];
        chains[i].key = rollup_key(arena, chains[i].link, day);
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        chain_t *chain = &chains[batch->clicks[i].link - batch->links.items];
        next[i] = chain->first;
        chain->first = i + 1;
    }
    qsort(chains, count, sizeof *chains, by_key);

    roller_t roller = {.journal = journal, .batch = batch, .next = next};
    for (size_t i = 0; i < count;) {
        click_link_t owner = {.tenant_id = chains[i].link->tenant_id};
        rollup_builder_t *tenant = rollup_builder_new(arena);
        for (; i < count && slice_equal(chains[i].link->tenant_id, owner.tenant_id); i++)
            roll_up_link(&roller, &chains[i], tenant);
        merge_rollup(&roller, rollup_key(arena, &owner, day), tenant);
    }
    arena_free(&roller.link_arena);
    buffer_free(&roller.operand);
}

status_t click_log_derive(journal_t *journal, const view_t *view, const edit_t *edit) {
    if (edit->kind != EDIT_PUT || !key_is_in_click_log(edit->key))
        return ST_OK;
    /* The view's arena lasts for the whole group, which may hold many batches. */
    arena_t arena = {0};
    click_batch_t batch;
    bool is_valid = click_batch_read(&arena, edit->value, &batch) && is_of_one_day(&batch);
    if (is_valid)
        roll_up(journal, &batch, &arena);
    arena_free(&arena);
    return is_valid ? ST_OK
                    : problem_set(view->problem, ST_CORRUPT, "a click log entry cannot be read");
}
