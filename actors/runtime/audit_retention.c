#include "actors/runtime/audit_retention.h"

#include "proto/base/clock.h"

/* Writes wait for a step, so it is kept to a few milliseconds. */
enum { STEP_RECORDS = 5000, STEP_REMOVALS = 500, STEP_BYTES = 8 * 1024 * 1024 };

int64_t audit_kept_since_us(const call_t *call) {
    int64_t days = call->settings->audit_retention_days;
    return days ? (call->now_ms - days * DAY_MS) * 1000 : 0;
}

static status_t prune_if_old(call_t *call, const audit_records_t *records, slice_t key,
                             slice_t value, size_t *removals) {
    audit_entry_t entry;
    if (!records->is_entry(call, key) || !DECODE(call->arena, audit_entry, value, &entry) ||
        entry.author.at_us >= audit_kept_since_us(call))
        return ST_OK;
    TRY(records->remove(call, key, &entry));
    *removals += call->change.edits.count;
    metric_add(call->metrics, METRIC_AUDIT_PRUNED, call->change.edits.count && !entry.is_pruned);
    call->change.is_foreign = true;
    return call_submit(call);
}

status_t audit_prune_some(call_t *call, pruning_t *pruning, const audit_records_t *records) {
    if (!call->settings->audit_retention_days || call->now_ms < pruning->due_at_ms ||
        !call_has_version(call, DEPLOYMENT_V2))
        return ST_OK;
    key_range_t range = records->range;
    if (pruning->next_key.len)
        range.first = key_finish(&pruning->next_key, call->arena);
    pruning->next_key.len = 0;
    call->priority = PRIORITY_REMOVAL;
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    status_t status = ST_OK;
    size_t passed = 0, removals = 0, bytes = 0;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        if (passed++ == STEP_RECORDS || removals >= STEP_REMOVALS || bytes >= STEP_BYTES) {
            key_add_bytes(&pruning->next_key, slice_head(key, KEY_MAX_BYTES));
            break;
        }
        bytes += value.len;
        status = prune_if_old(call, records, key, value, &removals);
    }
    call->priority = PRIORITY_ORDINARY;
    if (!pruning->next_key.len)
        pruning->due_at_ms = call->now_ms + HOUR_MS;
    TRY(cursor_close(&cursor));
    return status;
}
