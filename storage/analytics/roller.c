#include "storage/analytics/roller.h"

#include <stdlib.h>

#include "proto/wire/click_batch.h"
#include "storage/analytics/keys.h"

/* The clicks of one link, as a chain through `next`. Positions count from 1; 0 is the end. */
typedef struct {
    slice_t key;
    const click_link_t *link;
    uint32_t first;
} chain_t;

static void merge_into(journal_t *journal, uint64_t generation, arena_t *arena,
                       const click_link_t *link, click_total_t total, slice_t rollup) {
    journal_merge(journal, rollup_key(arena, generation, link, total.last_day), rollup);
    journal_merge(journal, total_key(arena, generation, link, total.last_day),
                  ENCODE(arena, click_total, &total));
}

static void add(const roller_t *self, arena_t *arena, const click_link_t *link, click_total_t total,
                slice_t rollup) {
    merge_into(self->journal, self->generation, arena, link, total, rollup);
    if (self->copied_through.len &&
        slice_compare(rollup_key(arena, self->generation, link, total.last_day),
                      self->copied_through) <= 0)
        merge_into(self->journal, self->generation + 1, arena, link, total, rollup);
}

static void add_built(const roller_t *self, arena_t *arena, const click_link_t *link, uint64_t day,
                      rollup_builder_t *builder) {
    rollup_t rollup = rollup_builder_finish(builder);
    add(self, arena, link, (click_total_t){rollup.human_clicks, rollup.bot_clicks, day, day},
        ENCODE(arena, rollup, &rollup));
}

static int by_key(const void *left, const void *right) {
    return slice_compare(((const chain_t *)left)->key, ((const chain_t *)right)->key);
}

/* One rollup a link and one a tenant, in the order of their keys, which RocksDB takes fastest. */
static void roll_up(const roller_t *self, const click_batch_t *batch, arena_t *arena) {
    uint64_t day = click_day(batch->clicks);
    size_t count = batch->links.count;
    chain_t *chains = ARENA_ARRAY(arena, chain_t, count);
    uint32_t *next = ARENA_ARRAY(arena, uint32_t, batch->count);
    for (size_t i = 0; i < count; i++) {
        chains[i].link = &batch->links.items[i];
        chains[i].key = rollup_key(arena, self->generation, chains[i].link, day);
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        chain_t *chain = &chains[batch->clicks[i].link - batch->links.items];
        next[i] = chain->first;
        chain->first = i + 1;
    }
    qsort(chains, count, sizeof *chains, by_key);

    arena_t link_arena = {0};
    for (size_t i = 0; i < count;) {
        click_link_t owner = {.tenant_id = chains[i].link->tenant_id};
        rollup_builder_t *tenant = rollup_builder_new(arena);
        for (; i < count && slice_equal(chains[i].link->tenant_id, owner.tenant_id); i++) {
            arena_reset(&link_arena);
            rollup_builder_t *link = rollup_builder_new(&link_arena);
            for (uint32_t at = chains[i].first; at; at = next[at - 1]) {
                rollup_builder_add(link, &batch->clicks[at - 1]);
                rollup_builder_add(tenant, &batch->clicks[at - 1]);
            }
            add_built(self, &link_arena, chains[i].link, day, link);
        }
        add_built(self, arena, &owner, day, tenant);
    }
    arena_free(&link_arena);
}

status_t roller_add_entry(const roller_t *self, slice_t entry, problem_t *problem) {
    /* Not the view's arena, which lasts for a whole group of many batches. */
    arena_t arena = {0};
    click_batch_t batch;
    bool is_valid = click_batch_read(&arena, entry, &batch) && click_batch_is_of_one_day(&batch);
    if (is_valid)
        roll_up(self, &batch, &arena);
    arena_free(&arena);
    return is_valid ? ST_OK : problem_set(problem, ST_CORRUPT, "a click log entry cannot be read");
}

void roller_add_rollup(const roller_t *self, slice_t key, slice_t value) {
    arena_t arena = {0};
    click_link_t link = key_link(key);
    rollup_t rollup;
    if (DECODE(&arena, rollup, value, &rollup))
        add(self, &arena, &link,
            (click_total_t){rollup.human_clicks, rollup.bot_clicks, key_day(key), key_day(key)},
            value);
    arena_free(&arena);
}
