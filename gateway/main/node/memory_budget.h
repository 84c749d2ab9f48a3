/* Keeping a process within --memory-mb. */
#ifndef GATEWAY_MAIN_NODE_MEMORY_BUDGET_H
#define GATEWAY_MAIN_NODE_MEMORY_BUDGET_H

#include "gateway/main/data_layout.h"

/* Fills `settings->memory` for the roles of this process, and tunes malloc to it. Call it before
 * any role starts. */
status_t memory_budget_apply(settings_t *settings, const layout_t *layout, problem_t *problem);

/* Near the budget, gives freed memory back to the kernel, and beyond it logs a warning. It does
 * nothing before `due_ms` on the steady clock, and sets that for the next call. */
void memory_budget_watch(const settings_t *settings, int64_t *due_ms);

#endif
