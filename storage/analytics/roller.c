#include "storage/analytics/roller.h"

#include <stdlib.h>

#include "proto/wire/click_batch.h"
#include "storage/analytics/keys.h"

typedef struct chain {
    const click_t *click;
    struct chain *next;
} chain_t;

/* A link or a tenant, and its clicks by rising day. */
typedef struct {
    slice_t name; /* joined */
    uint64_t rough_order;
    chain_t *clicks;
} owner_t;

typedef struct {
    interner_t names;
    owner_t *items;
    size_t count;
} owners_t;

static void merge_total(journal_t *journal, uint64_t generation, arena_t *arena,
                        const click_link_t *link, click_total_t total) {
    journal_merge(journal, total_key(arena, generation, link, total.last_day),
                  ENCODE(arena, click_total, &total));
}

static void merge_both(journal_t *journal, uint64_t generation, arena_t *arena,
                       const click_link_t *link, uint64_t day, const rollup_t *rollup) {
    journal_merge(journal, rollup_key(arena, generation, link, day), ENCODE(arena, rollup, rollup));
    merge_total(journal, generation, arena, link,
                (click_total_t){rollup->human_clicks, rollup->bot_clicks, day, day});
}

static void merge_rollup(const roller_t *self, arena_t *arena, const click_link_t *link,
                         uint64_t day, const rollup_t *rollup) {
    slice_t key = rollup_key(arena, self->generation, link, day);
    journal_merge(self->journal, key, ENCODE(arena, rollup, rollup));
    if (day < self->first_whole_day && slice_compare(key, self->copied_through) <= 0)
        merge_both(self->journal, self->generation + 1, arena, link, day, rollup);
}

/* Sums the first day of the chain, and moves past it. */
static rollup_t take_day(const chain_t **chain, arena_t *arena) {
    const chain_t *at = *chain;
    uint64_t day = click_day(at->click);
    if (!at->next || click_day(at->next->click) != day) {
        *chain = at->next;
        return rollup_of_click(arena, at->click);
    }
    rollup_builder_t *builder = rollup_builder_new(arena);
    for (; at && click_day(at->click) == day; at = at->next) {
        __builtin_prefetch(at->next ? at->next->click : NULL);
        rollup_builder_add(builder, at->click);
    }
    *chain = at;
    return rollup_builder_finish(builder);
}

static void roll_up(const roller_t *self, const owner_t *owner, arena_t *arena) {
    click_link_t link = click_link_split(owner->name);
    click_total_t total = {.first_day = UINT64_MAX};
    for (const chain_t *at = owner->clicks; at; arena_reset(arena)) {
        uint64_t day = click_day(at->click);
        rollup_t rollup = take_day(&at, arena);
        merge_rollup(self, arena, &link, day, &rollup);
        total = (click_total_t){total.human_clicks + rollup.human_clicks,
                                total.bot_clicks + rollup.bot_clicks,
                                day < total.first_day ? day : total.first_day, day};
        /* A tenant's next day may belong to another month's total. */
        if (!at || !link.code.len) {
            merge_total(self->journal, self->generation, arena, &link, total);
            total = (click_total_t){.first_day = UINT64_MAX};
        }
    }
}

/* RocksDB takes keys fastest in their order. A tenant's links side by side, and nearly in order, do
 * as well. */
static uint64_t rough_order(size_t tenant, const click_link_t *link) {
    char heads[5] = {0};
    slice_copy_to(heads, slice_head(link->domain, 1));
    slice_copy_to(heads + 1, slice_head(link->code, 4));
    return (uint64_t)tenant << 8 * sizeof heads | big_endian_read(slice_at(heads, sizeof heads));
}

/* `tenant` is the number of the link's tenant, or for a tenant the next number. */
static size_t number_owner(owners_t *owners, arena_t *arena, const click_link_t *link,
                           size_t tenant) {
    char place[CLICK_LINK_MAX_BYTES];
    size_t number = interner_add(&owners->names, arena, click_link_join(link, place));
    if (number == owners->count)
        LIST_ADD(arena, *owners) =
            (owner_t){owners->names.items[number], rough_order(tenant, link), NULL};
    return number;
}

/* Puts each click at the front of its link's chain and its tenant's. */
static void chain_clicks(owners_t *owners, arena_t *arena, const click_batch_t *batch) {
    size_t *numbers = ARENA_ARRAY(arena, size_t, 2 * batch->links.count);
    for (size_t i = 0; i < batch->links.count; i++) {
        const click_link_t *link = &batch->links.items[i];
        size_t tenant = number_owner(owners, arena, &(click_link_t){.tenant_id = link->tenant_id},
                                     owners->count);
        numbers[2 * i] = tenant;
        numbers[2 * i + 1] = number_owner(owners, arena, link, tenant);
    }
    chain_t *chain = ARENA_ARRAY(arena, chain_t, 2 * batch->count);
    for (size_t i = batch->count; i > 0; i--) {
        const click_t *click = &batch->clicks[i - 1];
        for (size_t side = 0; side < 2; side++) {
            owner_t *owner =
                &owners->items[numbers[2 * (size_t)(click->link - batch->links.items) + side]];
            *chain = (chain_t){click, owner->clicks};
            owner->clicks = chain++;
        }
    }
}

static int latest_day_first(const void *left, const void *right) {
    uint64_t a = click_day(((const click_batch_t *)left)->clicks),
             b = click_day(((const click_batch_t *)right)->clicks);
    return (a < b) - (a > b);
}

static int by_rough_order(const void *left, const void *right) {
    const owner_t *a = left, *b = right;
    return (a->rough_order > b->rough_order) - (a->rough_order < b->rough_order);
}

status_t roller_add_entries(const roller_t *self, const slice_t *entries, size_t count,
                            problem_t *problem) {
    arena_t arena = {0}, row_arena = {0};
    click_batch_t *batches = ARENA_ARRAY(&arena, click_batch_t, count);
    size_t valid = 0;
    for (size_t i = 0; i < count; i++)
        valid += click_batch_read(&arena, entries[i], &batches[valid]) &&
                 click_batch_is_of_one_day(&batches[valid]);
    qsort(batches, valid, sizeof *batches, latest_day_first);
    owners_t owners = {0};
    for (size_t i = 0; i < valid; i++)
        chain_clicks(&owners, &arena, &batches[i]);
    if (owners.count)
        qsort(owners.items, owners.count, sizeof *owners.items, by_rough_order);
    for (size_t i = 0; i < owners.count; i++) {
        /* Most links have a click or two, somewhere in megabytes of others. */
        if (i + 2 < owners.count) {
            __builtin_prefetch(owners.items[i + 2].clicks);
            __builtin_prefetch(owners.items[i + 1].clicks->click);
            __builtin_prefetch(owners.items[i + 1].name.ptr);
        }
        roll_up(self, &owners.items[i], &row_arena);
    }
    arena_free(&row_arena);
    arena_free(&arena);
    return valid == count ? ST_OK
                          : problem_set(problem, ST_CORRUPT, "a click log entry cannot be read");
}

void roller_add_rollup(const roller_t *self, slice_t key, slice_t value) {
    arena_t arena = {0};
    click_link_t link = key_link(key);
    rollup_t rollup;
    if (DECODE(&arena, rollup, value, &rollup))
        merge_both(self->journal, self->generation, &arena, &link, key_day(key), &rollup);
    arena_free(&arena);
}
