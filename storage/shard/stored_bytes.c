#include "storage/shard/stored_bytes.h"

#include "storage/shard/indexes.h"
#include "storage/shard/slot_counters.h"

/* This stands for a record's index rows, and for what RocksDB adds. */
enum { RECORD_OVERHEAD_BYTES = 64 };

static const char progress_key[] = {INDEX_BYTES_PROGRESS};

void stored_bytes_add(journal_t *journal, slice_t tenant_id, unsigned slot, slice_t key,
                      slice_t value, bool is_present) {
    int64_t bytes = (int64_t)(key.len + value.len) + RECORD_OVERHEAD_BYTES;
    if (tenant_id.len && tenant_id.len <= ID_MAX_BYTES)
        slot_counters_add(journal, INDEX_BYTES, tenant_id, slot, is_present ? bytes : -bytes);
}

status_t stored_bytes_counted_slots(const view_t *view, unsigned *count) {
    slice_t row = {0};
    status_t status = view_get(view, FAMILY_DERIVED, slice_at(progress_key, 1), &row);
    *count = status == ST_OK ? (unsigned)big_endian_read(slice_head(row, 2)) : 0;
    return allow_missing(status);
}

void stored_bytes_set_counted_slots(journal_t *journal, unsigned count) {
    char row[2];
    big_endian_write(row, count, sizeof row);
    if (count)
        journal_put_derived(journal, slice_at(progress_key, 1), slice_at(row, sizeof row));
}

status_t stored_bytes_sum(const view_t *view, slice_t tenant_id, const slot_set_t *slots,
                          uint64_t *bytes, bool *is_complete) {
    unsigned counted;
    TRY(stored_bytes_counted_slots(view, &counted));
    *is_complete = counted >= SLOT_COUNT;
    return slot_counters_sum(view, INDEX_BYTES, tenant_id, slots, bytes);
}
