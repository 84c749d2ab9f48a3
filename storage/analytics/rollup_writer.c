#include "storage/analytics/rollup_writer.h"

#include <stdlib.h>

#include "proto/wire/click_batch.h"
#include "storage/analytics/keys.h"

/* Clicks are read in random order from megabytes of memory, so each is prefetched this far
 * ahead. */
enum { LOOK_AHEAD = 8 };

/* A link or a tenant, and its clicks by rising day. */
typedef struct {
    slice_t name; /* from click_link_join */
    uint64_t rough_order;
    const click_t **clicks; /* LOOK_AHEAD more may be read */
    size_t count;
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

bool rollup_writer_add(const rollup_writer_t *self, arena_t *arena, const click_link_t *link,
                       uint64_t day, slice_t encoded) {
    rollup_t rollup;
    if (!DECODE(arena, rollup, encoded, &rollup))
        return false;
    journal_merge(self->journal, rollup_key(arena, self->generation, link, day), encoded);
    merge_total(self->journal, self->generation, arena, link,
                (click_total_t){rollup.human_clicks, rollup.bot_clicks, day, day});
    return true;
}

static void merge_rollup(const rollup_writer_t *self, arena_t *arena, const click_link_t *link,
                         uint64_t day, const rollup_t *rollup) {
    slice_t key = rollup_key(arena, self->generation, link, day);
    slice_t encoded = ENCODE(arena, rollup, rollup);
    journal_merge(self->journal, key, encoded);
    if (day < self->first_whole_day && slice_compare(key, self->copied_through) <= 0)
        rollup_writer_add(
            &(rollup_writer_t){.journal = self->journal, .generation = self->generation + 1}, arena,
            link, day, encoded);
}

/* Sums the day that starts at `*next`, and moves past it. */
static rollup_t take_day(const owner_t *owner, size_t *next, arena_t *arena) {
    const click_t **clicks = owner->clicks;
    size_t at = *next;
    uint64_t day = click_day(clicks[at]);
    if (at + 1 == owner->count || click_day(clicks[at + 1]) != day) {
        __builtin_prefetch(clicks[at + LOOK_AHEAD]);
        *next = at + 1;
        return rollup_of_click(arena, clicks[at]);
    }
    rollup_builder_t *builder = rollup_builder_new(arena);
    for (; at < owner->count && click_day(clicks[at]) == day; at++) {
        __builtin_prefetch(clicks[at + LOOK_AHEAD]);
        rollup_builder_add(builder, clicks[at]);
    }
    *next = at;
    return rollup_builder_finish(builder);
}

static void roll_up(const rollup_writer_t *self, const owner_t *owner, arena_t *arena) {
    click_link_t link = click_link_split(owner->name);
    click_total_t total = {.first_day = UINT64_MAX};
    for (size_t at = 0; at < owner->count; arena_reset(arena)) {
        uint64_t day = click_day(owner->clicks[at]);
        rollup_t rollup = take_day(owner, &at, arena);
        merge_rollup(self, arena, &link, day, &rollup);
        total = (click_total_t){total.human_clicks + rollup.human_clicks,
                                total.bot_clicks + rollup.bot_clicks,
                                day < total.first_day ? day : total.first_day, day};
        /* A tenant's next day may belong to another month's total. */
        if (at == owner->count || !link.code.len) {
            merge_total(self->journal, self->generation, arena, &link, total);
            total = (click_total_t){.first_day = UINT64_MAX};
        }
    }
}

/* RocksDB inserts keys fastest in sorted order. It is enough that a tenant's links are adjacent and
 * nearly sorted, which is cheaper than a full sort. */
static uint64_t rough_order(size_t tenant, const click_link_t *link) {
    char heads[5] = {0};
    slice_copy_to(heads, slice_head(link->domain, 1));
    slice_copy_to(heads + 1, slice_head(link->code, 4));
    return (uint64_t)tenant << 8 * sizeof heads | big_endian_read(slice_at(heads, sizeof heads));
}

/* Returns the owner's index, and adds the owner if it is new. `tenant` is the index of the link's
 * tenant; for a tenant, pass the next free index. */
static size_t number_owner(owners_t *owners, arena_t *arena, const click_link_t *link,
                           size_t tenant) {
    char place[CLICK_LINK_MAX_BYTES];
    size_t number = interner_add(&owners->names, arena, click_link_join(link, place));
    if (number == owners->count)
        LIST_ADD(arena, *owners) = (owner_t){.name = owners->names.items[number],
                                             .rough_order = rough_order(tenant, link)};
    return number;
}

/* Each click is counted for two owners: its tenant and its link. These are their indexes. */
typedef struct {
    size_t tenant;
    size_t link;
} pair_t;

/* Returns a pair for each of the batch's links. */
static const pair_t *count_clicks(owners_t *owners, arena_t *arena, const click_batch_t *batch) {
    pair_t *pairs = ARENA_ARRAY(arena, pair_t, batch->links.count);
    for (size_t i = 0; i < batch->links.count; i++) {
        const click_link_t *link = &batch->links.items[i];
        pairs[i].tenant = number_owner(owners, arena, &(click_link_t){.tenant_id = link->tenant_id},
                                       owners->count);
        pairs[i].link = number_owner(owners, arena, link, pairs[i].tenant);
    }
    INVARIANT(owners->items != NULL); /* a batch that could be read has a link */
    for (const click_t *click = batch->clicks; click < batch->clicks + batch->count; click++) {
        pair_t pair = pairs[click->link - batch->links.items];
        owners->items[pair.tenant].count++;
        owners->items[pair.link].count++;
    }
    return pairs;
}

static void hand_out_clicks(owner_t *owners, const click_batch_t *batch, const pair_t *pairs) {
    for (const click_t *click = batch->clicks; click < batch->clicks + batch->count; click++) {
        pair_t pair = pairs[click->link - batch->links.items];
        owners[pair.tenant].clicks[owners[pair.tenant].count++] = click;
        owners[pair.link].clicks[owners[pair.link].count++] = click;
    }
}

static int by_day(const void *left, const void *right) {
    uint64_t a = click_day(((const click_batch_t *)left)->clicks),
             b = click_day(((const click_batch_t *)right)->clicks);
    return (a > b) - (a < b);
}

typedef struct {
    uint64_t rough_order;
    owner_t *owner;
} turn_t;

static int by_rough_order(const void *left, const void *right) {
    const turn_t *a = left, *b = right;
    return (a->rough_order > b->rough_order) - (a->rough_order < b->rough_order);
}

/* Sorts the owners, gives each an array for its clicks, and resets its count. The arrays are
 * adjacent in that order. */
static const turn_t *line_up(owners_t *owners, arena_t *arena) {
    turn_t *turns = ARENA_ARRAY(arena, turn_t, owners->count);
    size_t total = 0;
    for (size_t i = 0; i < owners->count; i++) {
        turns[i] = (turn_t){owners->items[i].rough_order, &owners->items[i]};
        total += owners->items[i].count;
    }
    qsort(turns, owners->count, sizeof *turns, by_rough_order);
    const click_t **room = ARENA_ARRAY(arena, const click_t *, total + LOOK_AHEAD);
    for (size_t i = 0; i < owners->count; i++) {
        turns[i].owner->clicks = room;
        room += turns[i].owner->count;
        turns[i].owner->count = 0;
    }
    return turns;
}

static void add_batches(const rollup_writer_t *self, click_batch_t *batches, size_t count,
                        arena_t *arena) {
    qsort(batches, count, sizeof *batches, by_day);
    owners_t owners = {0};
    const pair_t **pairs = ARENA_ARRAY(arena, const pair_t *, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = count_clicks(&owners, arena, &batches[i]);
    const turn_t *turns = line_up(&owners, arena);
    for (size_t i = 0; i < count; i++)
        hand_out_clicks(owners.items, &batches[i], pairs[i]);
    arena_t row_arena = {0};
    for (size_t i = 0; i < owners.count; i++) {
        if (i + 2 < owners.count) {
            __builtin_prefetch(turns[i + 2].owner);
            __builtin_prefetch(turns[i + 1].owner->name.ptr);
        }
        roll_up(self, turns[i].owner, &row_arena);
    }
    arena_free(&row_arena);
}

status_t rollup_writer_add_entries(const rollup_writer_t *self, const slice_t *entries,
                                   size_t count, problem_t *problem) {
    arena_t arena = {0};
    click_batch_t *batches = ARENA_ARRAY(&arena, click_batch_t, count);
    size_t valid = 0;
    for (size_t i = 0; i < count; i++)
        valid += click_batch_read(&arena, entries[i], &batches[valid]) &&
                 click_batch_is_of_one_day(&batches[valid]);
    add_batches(self, batches, valid, &arena);
    arena_free(&arena);
    return valid == count ? ST_OK
                          : problem_set(problem, ST_CORRUPT, "a click log entry cannot be read");
}

void rollup_writer_add_rollup(const rollup_writer_t *self, slice_t key, slice_t value) {
    arena_t arena = {0};
    click_link_t link = key_link(key);
    rollup_writer_add(self, &arena, &link, key_day(key), value);
    arena_free(&arena);
}
