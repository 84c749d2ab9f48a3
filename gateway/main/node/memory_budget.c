#include "gateway/main/node/memory_budget.h"

#include <malloc.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"

enum {
    SMALL_BUDGET_MB = 1024,
    MB_FOR_EACH_ARENA = 64,
    MAPPED_FROM_BYTES = 256 * 1024,
    TRIM_FROM_PERCENT = 80,
    /* Trimming holds up other threads' allocations, so it gets a small share of the time. */
    REST_FOR_EACH_TRIM = 50,
    REST_WHEN_FAR_MS = 2000,
};

/* By default glibc keeps up to eight heaps for each core, each stays near its own peak, and blocks
 * of up to 32 MiB come to be taken from them. That saves page faults, and wastes more than a small
 * budget can spare. */
static void tune_malloc(size_t budget_mb) {
    if (budget_mb >= SMALL_BUDGET_MB)
        return;
    mallopt(M_ARENA_MAX, (int)(budget_mb / MB_FOR_EACH_ARENA + 1));
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * MAPPED_FROM_BYTES);
}

status_t memory_budget_apply(settings_t *settings, const layout_t *layout, problem_t *problem) {
    memory_needs_t needs = {settings->memory_mb, settings->cache_mb, settings->store_cache_mb,
                            (size_t)settings_max_streams(settings), .limit = memory_limit_find("")};
    for (size_t i = 0; i < layout->count; i++)
        needs.role_counts[layout->items[i].role]++;
    status_t status = memory_plan_make(&settings->memory, &needs, problem);
    if (status != ST_OK && settings->memory_mb != SETTING_AUTO)
        return status;
    /* Under light load it may well fit, so a budget that nobody asked for refuses no start. */
    if (status != ST_OK)
        log_warning("memory", "%s", problem->detail);
    size_t allowed = needs.limit.cgroup ? needs.limit.cgroup : needs.limit.machine;
    if (settings->memory.budget > allowed)
        log_warning("memory", "--memory-mb is more than the %zu MiB that the %s has", allowed >> 20,
                    needs.limit.cgroup ? "cgroup" : "machine");
    buffer_t text = {0};
    memory_plan_describe(&settings->memory, &needs, &text);
    log_info("memory", "%.*s", SLICE_ARG(buffer_slice(&text)));
    buffer_free(&text);
    tune_malloc(settings->memory.budget >> 20);
    return ST_OK;
}

void memory_budget_watch(const settings_t *settings, int64_t *due_ms) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms < *due_ms)
        return;
    size_t budget = settings->memory.budget, resident = memory_resident_bytes();
    if (resident < budget / 4)
        *due_ms = now_ms + REST_WHEN_FAR_MS;
    if (resident < budget / 100 * TRIM_FROM_PERCENT)
        return;
    malloc_trim(0);
    *due_ms = now_ms + (clock_steady_ms() - now_ms) * REST_FOR_EACH_TRIM;
    resident = memory_resident_bytes();
    if (resident > budget)
        log_rarely(LEVEL_WARNING, "memory",
                   "this process holds %zu MiB, which is over its budget of %zu; the manual's "
                   "page on memory lists what --memory-mb does not bound",
                   resident >> 20, budget >> 20);
}
