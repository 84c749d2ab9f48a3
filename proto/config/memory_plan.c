#include "proto/config/memory_plan.h"

#include <inttypes.h>

#include "proto/base/memory.h"
#include "proto/config/settings.h"

#define MIB ((size_t)1024 * 1024)

/* The rest of the budget is for memory that was freed, and that malloc has not given back. */
enum { PLANNED_PERCENT = 90 };
/* A cgroup is meant for this service, but its limit also counts socket buffers and the page cache.
 * A machine runs other programs too. */
enum { PERCENT_OF_CGROUP = 75, PERCENT_OF_MACHINE = 50 };

typedef enum { EACH_PROCESS, EACH_ROLE, EACH_STREAM } each_t;

typedef struct {
    unsigned roles;
    each_t each;
    size_t least_mb, usual_mb, weight;
    bool is_cache;
    const char *name;
} row_t;

#define AS_ROW(id, roles, each, ...) {roles, EACH_##each, __VA_ARGS__},
static const row_t rows[] = {MEMORY_PARTS(AS_ROW)};

static size_t count_of(const memory_needs_t *needs, memory_part_t part) {
    size_t roles = 0;
    for (role_t role = ROLE_DIRECTORY; role < ROLE_LIMIT; role++)
        if (rows[part].roles & 1U << role)
            roles += needs->role_counts[role];
    if (rows[part].each == EACH_PROCESS)
        return 1;
    return rows[part].each == EACH_STREAM ? roles * needs->streams : roles;
}

/* Negative unless a setting gives the part's size. */
static int64_t given_mb(const memory_needs_t *needs, memory_part_t part) {
    if (!rows[part].is_cache)
        return -1;
    return part == MEMORY_LINK_CACHE ? needs->cache_mb : needs->store_cache_mb;
}

static size_t given_bytes(const memory_needs_t *needs) {
    size_t total = 0;
    for (memory_part_t part = 0; part < MEMORY_PART_COUNT; part++)
        if (given_mb(needs, part) > 0)
            total += count_of(needs, part) * (size_t)given_mb(needs, part) * MIB;
    return total;
}

/* The least sizes suit one shard beside analytics. Further shards in the process divide its load,
 * so they share that memory until each is down to half. */
static size_t least_bytes(const memory_needs_t *needs, memory_part_t part) {
    size_t least = rows[part].least_mb * MIB, count = count_of(needs, part);
    return rows[part].roles == FOR_BUSY_ACTORS && count > 2 ? least * 2 / MIN(count, 4) : least;
}

/* Sets the sizes for `share` bytes to each unit of weight, and returns their total. */
static size_t divide(memory_plan_t *self, const memory_needs_t *needs, size_t share) {
    size_t total = 0;
    for (memory_part_t part = 0; part < MEMORY_PART_COUNT; part++) {
        const row_t *row = &rows[part];
        size_t size = least_bytes(needs, part) + row->weight * share;
        /* Several processes may each find the same limit, so caches grow only when asked to. */
        if (!row->is_cache || needs->memory_mb < 0)
            size = MIN(size, row->usual_mb * MIB);
        if (given_mb(needs, part) >= 0)
            size = (size_t)given_mb(needs, part) * MIB;
        self->sizes[part] = size;
        total += count_of(needs, part) * size;
    }
    return total;
}

static bool is_cgroup_tighter(memory_limit_t limit) {
    return limit.cgroup &&
           limit.cgroup / 100 * PERCENT_OF_CGROUP < limit.machine / 100 * PERCENT_OF_MACHINE;
}

static size_t choose_budget(const memory_needs_t *needs) {
    if (needs->memory_mb >= 0)
        return (size_t)needs->memory_mb * MIB;
    memory_limit_t limit = needs->limit;
    size_t share = is_cgroup_tighter(limit) ? limit.cgroup * PERCENT_OF_CGROUP / 100
                                            : limit.machine * PERCENT_OF_MACHINE / 100;
    size_t all = limit.cgroup ? MIN(limit.cgroup, limit.machine) : limit.machine;
    /* A large cache that was asked for must not starve the other parts while there is room. */
    return MIN(share + given_bytes(needs), all) / MIB * MIB;
}

static void describe_budget(const memory_plan_t *self, const memory_needs_t *needs, buffer_t *out) {
    if (needs->memory_mb >= 0) {
        buffer_printf(out, "--memory-mb %" PRId64, needs->memory_mb);
        return;
    }
    bool is_cgroup = is_cgroup_tighter(needs->limit);
    buffer_printf(out, "a budget of %zu MiB (of the %s %zu)", self->budget / MIB,
                  is_cgroup ? "cgroup's" : "machine's",
                  (is_cgroup ? needs->limit.cgroup : needs->limit.machine) / MIB);
}

/* Lists what the operator chose that raises the need, each after ", ". */
static void describe_choices(const memory_needs_t *needs, buffer_t *out) {
    size_t shards = needs->role_counts[ROLE_SHARD];
    size_t actors = count_of(needs, MEMORY_STORE_CACHE) + count_of(needs, MEMORY_QUIET_STORE_CACHE);
    if (shards > 1)
        buffer_printf(out, ", %zu shards", shards);
    if (count_of(needs, MEMORY_STREAM) > (size_t)settings_defaults().max_streams)
        buffer_printf(out, ", --max-streams %zu", needs->streams);
    if (needs->cache_mb > 0 && count_of(needs, MEMORY_LINK_CACHE))
        buffer_printf(out, ", --cache-mb %" PRId64, needs->cache_mb);
    if (needs->store_cache_mb > 0 && actors)
        buffer_printf(out, ", --store-cache-mb %" PRId64, needs->store_cache_mb);
    if (needs->store_cache_mb > 0 && actors > 1)
        buffer_printf(out, " for each of %zu actors", actors);
}

static status_t refuse(const memory_plan_t *self, const memory_needs_t *needs, size_t least,
                       problem_t *problem) {
    buffer_t budget = {0}, choices = {0};
    describe_budget(self, needs, &budget);
    describe_choices(needs, &choices);
    problem_set(problem, ST_BAD_REQUEST,
                "%.*s is too small: this process needs %zu MiB%s%.*s. Give it more memory%s",
                SLICE_ARG(buffer_slice(&budget)), (least * 100 / PLANNED_PERCENT + MIB - 1) / MIB,
                choices.len ? " with" : "", SLICE_ARG(slice_skip(buffer_slice(&choices), 1)),
                given_bytes(needs) ? ", or leave the sizes of caches to the budget" : "");
    buffer_free(&budget);
    buffer_free(&choices);
    return ST_BAD_REQUEST;
}

status_t memory_plan_make(memory_plan_t *self, const memory_needs_t *needs, problem_t *problem) {
    self->budget = choose_budget(needs);
    size_t room = self->budget * PLANNED_PERCENT / 100, least = divide(self, needs, 0);
    if (least > room)
        return refuse(self, needs, least, problem);
    size_t fits = 0;
    for (size_t too_much = room + 1; too_much - fits > 1;) {
        size_t share = (fits + too_much) / 2;
        *(divide(self, needs, share) <= room ? &fits : &too_much) = share;
    }
    divide(self, needs, fits);
    return ST_OK;
}

memory_plan_t memory_plan_usual(void) {
    memory_plan_t self = {0};
    for (memory_part_t part = 0; part < MEMORY_PART_COUNT; part++)
        self.sizes[part] = rows[part].usual_mb * MIB;
    return self;
}

void memory_plan_describe(const memory_plan_t *self, const memory_needs_t *needs, buffer_t *out) {
    describe_budget(self, needs, out);
    const char *separator = " allows, in MiB: ";
    for (memory_part_t part = 0; part < MEMORY_PART_COUNT; part++) {
        size_t count = count_of(needs, part);
        if (!count)
            continue;
        buffer_printf(out, "%s%s ", separator, rows[part].name);
        if (count > 1)
            buffer_printf(out, "%zu x ", count);
        size_t tenths = self->sizes[part] * 10 / MIB;
        buffer_printf(out, "%zu", tenths / 10);
        if (tenths % 10 && tenths < 100)
            buffer_printf(out, ".%zu", tenths % 10);
        separator = ", ";
    }
}

actor_memory_t memory_plan_for_actor(const memory_plan_t *self, role_t role) {
    const size_t *sizes = self->sizes;
    if (FOR_BUSY_ACTORS & 1U << role)
        return (actor_memory_t){sizes[MEMORY_STORE_CACHE], sizes[MEMORY_WRITE_BUFFERS],
                                sizes[MEMORY_QUEUE]};
    return (actor_memory_t){sizes[MEMORY_QUIET_STORE_CACHE], sizes[MEMORY_QUIET_WRITE_BUFFERS],
                            sizes[MEMORY_QUIET_QUEUE]};
}
