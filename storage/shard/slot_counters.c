#include "storage/shard/slot_counters.h"

#include "proto/base/hash_table.h"
#include "storage/core/key.h"
#include "storage/shard/indexes.h"
#include "storage/shard/stored_bytes.h"

enum { SLOTS_A_ROW = 128, AMOUNT_BYTES = 8 };

typedef struct {
    uint64_t amounts[SLOTS_A_ROW]; /* unsigned wrap-around makes subtraction work */
} additions_t;

static size_t width_of(char index) {
    return index == INDEX_COUNT ? 4 : index == INDEX_BYTES ? 5 : AMOUNT_BYTES;
}

static status_t add_to_row(journal_t *journal, const view_t *view, slice_t key,
                           const additions_t *additions) {
    size_t width = width_of(key.ptr[0]);
    slice_t stored = {0};
    TRY(allow_missing(view_get(view, FAMILY_DERIVED, key, &stored)));
    char row[SLOTS_A_ROW * AMOUNT_BYTES];
    size_t len = SLOTS_A_ROW * width;
    static const char zeros[sizeof row];
    memset(row, 0, len);
    slice_copy_to(row, slice_head(stored, len));
    for (size_t i = 0; i < SLOTS_A_ROW; i++) {
        char *cell = row + i * width;
        if (additions->amounts[i])
            big_endian_write(cell, big_endian_read(slice_at(cell, width)) + additions->amounts[i],
                             width);
    }
    if (memcmp(row, zeros, len) == 0)
        journal_delete_derived(journal, key);
    else
        journal_put_derived(journal, key, slice_at(row, len));
    return ST_OK;
}

/* An item is an amount, its place in the row, and the row's key. */
static status_t add_all(journal_t *journal, const view_t *view, const slice_t *items,
                        size_t count) {
    unsigned counted_slots;
    TRY(stored_bytes_counted_slots(view, &counted_slots));
    hash_table_t *rows = hash_table_new(NULL);
    for (size_t i = 0; i < count; i++) {
        slice_t key = items[i];
        uint64_t amount = key_take_number(&key, AMOUNT_BYTES), place = key_take_number(&key, 1);
        uint64_t slot = big_endian_read(slice_skip(key, key.len - 1)) * SLOTS_A_ROW + place;
        if (key.ptr[0] == INDEX_BYTES && slot >= counted_slots)
            continue;
        additions_t *additions = hash_table_get(rows, key);
        if (!additions) {
            additions = ARENA_ARRAY(view->arena, additions_t, 1);
            hash_table_put(rows, key, additions);
        }
        additions->amounts[place] += amount;
    }
    status_t status = ST_OK;
    slice_t key;
    for (const additions_t *each = hash_table_first(rows, &key); each && status == ST_OK;
         each = hash_table_next(rows, &key))
        status = add_to_row(journal, view, key, each);
    hash_table_destroy(&rows);
    return status;
}

void slot_counters_add(journal_t *journal, char index, slice_t tenant_id, unsigned slot,
                       int64_t amount) {
    if (!amount)
        return;
    key_builder_t item;
    item.len = 0;
    key_add_number(&item, (uint64_t)amount, AMOUNT_BYTES);
    key_add_number(&item, slot % SLOTS_A_ROW, 1);
    key_add_number(&item, (uint8_t)index, 1);
    key_add_text(&item, tenant_id);
    key_add_number(&item, slot / SLOTS_A_ROW, 1);
    journal_derive_later(journal, add_all, slice_at(item.bytes, item.len));
}

status_t slot_counters_sum(const view_t *view, char index, slice_t tenant_id,
                           const slot_set_t *slots, uint64_t *sum) {
    slice_t prefix = indexes_prefix(view->arena, index, tenant_id, SLICE(""));
    cursor_t *cursor =
        cursor_open(view, FAMILY_DERIVED, key_range_of_prefix(view->arena, prefix), SCAN_FORWARD);
    *sum = 0;
    for (slice_t key, value; cursor_next(cursor, &key, &value);) {
        uint64_t first_slot = big_endian_read(slice_skip(key, prefix.len)) * SLOTS_A_ROW;
        for (unsigned i = 0; i < SLOTS_A_ROW; i++) {
            uint64_t amount = key_take_number(&value, width_of(index));
            *sum += slot_set_has(slots, (first_slot + i) % SLOT_COUNT) ? amount : 0;
        }
    }
    return cursor_close(&cursor);
}
