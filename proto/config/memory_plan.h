/* The sizes of a process's caches and buffers, which follow from its budget. */
#ifndef PROTO_CONFIG_MEMORY_PLAN_H
#define PROTO_CONFIG_MEMORY_PLAN_H

#include "proto/base/buffer.h"
#include "proto/base/memory_limit.h"
#include "proto/base/status.h"
#include "proto/config/memory_table.h"
#include "proto/config/role.h"

#define MEMORY_AS_ENUM(id, ...) MEMORY_##id,
typedef enum { MEMORY_PARTS(MEMORY_AS_ENUM) MEMORY_PART_COUNT } memory_part_t;

typedef struct {
    size_t budget;
    size_t sizes[MEMORY_PART_COUNT]; /* in bytes, for each one of its kind */
} memory_plan_t;

/* The usual sizes, without a budget. */
memory_plan_t memory_plan_usual(void);

typedef struct {
    int64_t memory_mb, cache_mb, store_cache_mb; /* the settings; negative unless given */
    size_t streams;
    size_t role_counts[ROLE_LIMIT];
    memory_limit_t limit;
} memory_needs_t;

/* ST_BAD_REQUEST if the least sizes and those that were given exceed the budget. The plan then has
 * those sizes, so a caller that was given no budget can go on with it. */
status_t memory_plan_make(memory_plan_t *self, const memory_needs_t *needs, problem_t *problem);

/* The budget, where it comes from, and the sizes, in one line for the log. */
void memory_plan_describe(const memory_plan_t *self, const memory_needs_t *needs, buffer_t *out);

typedef struct {
    size_t cache, write_buffers, queue;
} actor_memory_t;

actor_memory_t memory_plan_for_actor(const memory_plan_t *self, role_t role);

#endif
