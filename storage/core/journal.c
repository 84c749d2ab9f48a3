#include "storage/core/journal.h"

#include <stdlib.h>

#include "storage/core/key.h"
#include "storage/core/store_internal.h"

enum { KIND_CHANGE = 'c', KIND_RECEIPT = 'r', FIRST_EPOCH = 1, FLUSH_AFTER_MERGES = 256 };

typedef struct {
    position_t position;
    uint64_t log_offset;
} log_end_t;

struct journal {
    store_t *store;
    derive_fn *derive;
    uint64_t log_limit;
    pthread_mutex_t lock; /* guards `committed`, which other threads read */
    log_end_t committed;
    log_end_t appended;
    uint64_t trim_at_offset; /* no trim is needed before the log reaches this offset */
    uint64_t kept_from;      /* an index that someone still needs; 0 for none */
    uint64_t trimmed_period;
    unsigned unflushed_merges; /* changes that merged since the derived rows were flushed */
    uint64_t last_merge_index;

    /* The current write group. */
    write_group_t *group;
    bytes_list_t changes;
    bool skips_sync;
    derive_all_fn *derive_later;
    text_list_t later;
    arena_t arena;
    problem_t failure;
};

slice_t journal_change_key(arena_t *arena, uint64_t index) {
    key_builder_t key;
    key_start(&key, KIND_CHANGE);
    key_add_number(&key, index, 8);
    return key_finish(&key, arena);
}

/* Receipts are keyed by period, so that one range delete removes the old ones. */
static uint64_t period_of(int64_t time_ms) {
    return (uint64_t)time_ms / RETRY_WINDOW_MS + 1;
}

static slice_t receipt_key(arena_t *arena, uint64_t period, slice_t request_id) {
    key_builder_t key;
    key_start(&key, KIND_RECEIPT);
    key_add_number(&key, period, 4);
    key_add_bytes(&key, request_id);
    return key_finish(&key, arena);
}

/* A receipt records its slot, so that a slot move can take the receipt along. */
static slice_t receipt_value(arena_t *arena, const change_t *change) {
    return ENCODE(arena, change, (&(change_t){.slot = change->slot, .answer = change->answer}));
}

static uint64_t size_in_log(const change_t *change) {
    enum { OVERHEAD = 48 };
    uint64_t size = OVERHEAD + change->request_id.len + change->answer.len;
    for (size_t i = 0; i < change->edits.count; i++)
        size += change->edits.items[i].key.len + change->edits.items[i].value.len;
    return size;
}

static void put(journal_t *self, family_t family, slice_t key, slice_t value) {
    write_group_add(self->group, WRITE_PUT, family, key, value);
}

static void delete_one(journal_t *self, family_t family, slice_t key) {
    write_group_add(self->group, WRITE_DELETE, family, key, (slice_t){0});
}

static void delete_range(journal_t *self, family_t family, key_range_t range) {
    write_group_add(self->group, WRITE_DELETE_RANGE, family, range.first, range.limit);
}

void journal_abandon(journal_t *self) {
    write_group_clear(self->group);
    self->later = (text_list_t){0};
    self->changes = (bytes_list_t){0};
    self->skips_sync = false;
    arena_reset(&self->arena);
    self->appended = self->committed;
    self->failure.status = ST_OK;
}

static void publish(journal_t *self) {
    pthread_mutex_lock(&self->lock);
    self->committed = self->appended;
    pthread_mutex_unlock(&self->lock);
}

/* Trimming always keeps the last change, so the log itself says where it ends. */
status_t journal_find_end(journal_t *self, problem_t *problem) {
    view_t view = journal_view(self, &self->arena, problem);
    cursor_t *cursor = cursor_open(&view, FAMILY_LOG, JOURNAL_CHANGES, SCAN_BACKWARD);
    change_t last = {.position.epoch = FIRST_EPOCH};
    slice_t key, value;
    status_t status = ST_OK;
    if (cursor_next(cursor, &key, &value))
        status = view_decode(&view, &change_type, value, &last);
    TRY(cursor_close(&cursor));
    TRY(status);
    self->appended = (log_end_t){last.position, last.log_offset + size_in_log(&last)};
    self->trim_at_offset = 0;
    publish(self);
    return ST_OK;
}

journal_t *journal_open(store_t *store, derive_fn *derive, int64_t log_mb, problem_t *problem) {
    journal_t *self = memory_new(sizeof *self);
    self->store = store;
    self->derive = derive;
    self->log_limit = (uint64_t)log_mb << 20;
    self->group = write_group_new();
    pthread_mutex_init(&self->lock, NULL);
    if (journal_find_end(self, problem) != ST_OK)
        journal_close(&self);
    return self;
}

void journal_close(journal_t **self_p) {
    journal_t *self = *self_p;
    if (!self)
        return;
    write_group_destroy(&self->group);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

position_t journal_position(journal_t *self) {
    pthread_mutex_lock(&self->lock);
    position_t position = self->committed.position;
    pthread_mutex_unlock(&self->lock);
    return position;
}

view_t journal_view(journal_t *self, arena_t *arena, problem_t *problem) {
    return (view_t){
        .store = self->store, .pending = self->group, .arena = arena, .problem = problem};
}

void journal_begin(journal_t *self, int64_t now_ms) {
    /* Reload the end after a reopen, since the group that failed may still have reached the
     * disk. */
    problem_t problem;
    if (store_recover(self->store, now_ms) && journal_find_end(self, &problem) != ST_OK)
        self->failure = problem;
}

void journal_start_epoch(journal_t *self, uint64_t epoch) {
    INVARIANT(epoch >= self->appended.position.epoch);
    self->appended.position.epoch = epoch;
}

void journal_start_at(journal_t *self, position_t first) {
    self->appended = (log_end_t){.position = {first.epoch, first.index - 1}};
}

void journal_append(journal_t *self, change_t *change) {
    self->appended.position.index++;
    change->position = self->appended.position;
    change->log_offset = self->appended.log_offset;
    change->continues_group = self->changes.count > 0;
    self->appended.log_offset += size_in_log(change);
    slice_t encoded = ENCODE(&self->arena, change, change);
    LIST_ADD(&self->arena, self->changes) = encoded;
    put(self, FAMILY_LOG, journal_change_key(&self->arena, change->position.index), encoded);
}

status_t journal_apply(journal_t *self, const change_t *change, problem_t *problem) {
    view_t view = journal_view(self, &self->arena, problem);
    for (size_t i = 0; i < change->edits.count; i++) {
        const edit_t *edit = &change->edits.items[i];
        if (self->derive && self->derive(self, &view, edit) != ST_OK) {
            self->failure = *problem;
            return problem->status;
        }
        if (edit->kind == EDIT_PUT)
            put(self, FAMILY_RECORDS, edit->key, edit->value);
        else if (edit->kind == EDIT_DELETE)
            delete_one(self, FAMILY_RECORDS, edit->key);
        else
            delete_range(self, FAMILY_RECORDS, (key_range_t){edit->key, edit->value});
    }
    if (change->request_id.len)
        put(self, FAMILY_RECEIPTS,
            receipt_key(&self->arena, period_of(change->at_ms), change->request_id),
            receipt_value(&self->arena, change));
    return ST_OK;
}

size_t journal_pending_bytes(const journal_t *self) {
    return write_group_bytes(self->group);
}

log_batch_t journal_pending_batch(const journal_t *self) {
    return (log_batch_t){self->committed.position, self->appended.position, self->changes};
}

void journal_put_staged(journal_t *self, slice_t record) {
    if (record.len)
        put(self, FAMILY_LOG, JOURNAL_STAGED_KEY, record);
    else
        delete_one(self, FAMILY_LOG, JOURNAL_STAGED_KEY);
}

void journal_skip_sync(journal_t *self) {
    self->skips_sync = true;
}

static status_t finish_deriving(journal_t *self, problem_t *problem) {
    view_t view = journal_view(self, &self->arena, problem);
    text_list_t later = self->later;
    self->later = (text_list_t){0};
    if (self->failure.status != ST_OK)
        return problem_copy(problem, &self->failure);
    return later.count ? self->derive_later(self, &view, later.items, later.count) : ST_OK;
}

status_t journal_prepare(journal_t *self, problem_t *problem) {
    TRY(finish_deriving(self, problem));
    return store_check_writable(self->store, problem);
}

status_t journal_commit(journal_t *self, int64_t now_ms, problem_t *problem) {
    status_t status = finish_deriving(self, problem);
    if (status == ST_OK)
        status = write_group_commit(self->group, self->store, self->appended.position,
                                    !self->skips_sync, now_ms, problem);
    if (status == ST_OK)
        publish(self);
    journal_abandon(self);
    return status;
}

status_t journal_submit(journal_t *self, change_t change, int64_t now_ms, problem_t *problem) {
    if (!change.edits.count)
        return ST_OK;
    change.at_ms = now_ms;
    journal_append(self, &change);
    TRY(journal_apply(self, &change, problem));
    return journal_pending_bytes(self) < JOURNAL_BULK_BYTES ? ST_OK
                                                            : journal_commit(self, now_ms, problem);
}

status_t journal_submit_for_each(journal_t *self, char kind, record_change_fn *describe,
                                 int64_t now_ms, problem_t *problem) {
    arena_t arena = {0}, row_arena = {0};
    view_t view = journal_view(self, &arena, problem),
           row_view = journal_view(self, &row_arena, problem);
    cursor_t *cursor = cursor_open(&view, FAMILY_RECORDS,
                                   key_range_of_prefix(&arena, slice_at(&kind, 1)), SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        change_t change = {0};
        status = describe(&row_view, key, value, &change);
        if (status == ST_OK)
            status = journal_submit(self, change, now_ms, problem);
        arena_free(&row_arena);
    }
    status_t closed = cursor_close(&cursor);
    arena_free(&arena);
    return closed != ST_OK ? closed : status;
}

void journal_put_derived(journal_t *self, slice_t key, slice_t value) {
    put(self, FAMILY_DERIVED, key, value);
}

void journal_delete_derived(journal_t *self, slice_t key) {
    delete_one(self, FAMILY_DERIVED, key);
}

void journal_delete_derived_range(journal_t *self, key_range_t range) {
    INVARIANT(range.first.len <= 1); /* see store_tune */
    delete_range(self, FAMILY_DERIVED, range);
}

void journal_merge(journal_t *self, slice_t key, slice_t operand) {
    self->unflushed_merges += self->last_merge_index != self->appended.position.index;
    self->last_merge_index = self->appended.position.index;
    write_group_add(self->group, WRITE_MERGE, FAMILY_DERIVED, key, operand);
}

void journal_derive_later(journal_t *self, derive_all_fn *derive, slice_t item) {
    INVARIANT(!self->later.count || self->derive_later == derive);
    self->derive_later = derive;
    LIST_ADD(&self->arena, self->later) = arena_copy(&self->arena, item);
}

void journal_keep_from(journal_t *self, uint64_t index) {
    self->kept_from = index;
}

static bool is_worth_keeping(const journal_t *self, const change_t *change) {
    enum { NEEDED_LOG_FACTOR = 64 };
    bool is_needed = self->kept_from && change->position.index >= self->kept_from;
    return change->log_offset + self->log_limit * (is_needed ? NEEDED_LOG_FACTOR : 1) >=
           self->committed.log_offset;
}

static status_t trim_log(journal_t *self, const view_t *view) {
    if (self->committed.log_offset < self->trim_at_offset)
        return ST_OK;
    /* Trimming only after each further quarter of the limit keeps range deletes rare. */
    self->trim_at_offset = self->committed.log_offset + self->log_limit / 4;
    cursor_t *cursor = cursor_open(view, FAMILY_LOG, JOURNAL_CHANGES, SCAN_FORWARD);
    change_t kept = {0};
    size_t visited = 0;
    slice_t key, value;
    arena_t scratch = {0};
    while (cursor_next(cursor, &key, &value)) {
        arena_reset(&scratch);
        visited++;
        if (DECODE(&scratch, change, value, &kept) && is_worth_keeping(self, &kept))
            break;
    }
    arena_free(&scratch);
    TRY(cursor_close(&cursor));
    if (visited > 1)
        delete_range(self, FAMILY_LOG,
                     (key_range_t){journal_change_key(view->arena, 0),
                                   journal_change_key(view->arena, kept.position.index)});
    return ST_OK;
}

static status_t trim_receipts(journal_t *self, const view_t *view, int64_t now_ms) {
    uint64_t oldest_kept = period_of(now_ms) - 1;
    if (oldest_kept == self->trimmed_period)
        return ST_OK;
    self->trimmed_period = oldest_kept;
    key_range_t old = {receipt_key(view->arena, 0, (slice_t){0}),
                       receipt_key(view->arena, oldest_kept, (slice_t){0})};
    cursor_t *cursor = cursor_open(view, FAMILY_RECEIPTS, old, SCAN_FORWARD);
    slice_t key, value;
    if (cursor_next(cursor, &key, &value))
        delete_range(self, FAMILY_RECEIPTS, old);
    return cursor_close(&cursor);
}

status_t journal_trim(journal_t *self, int64_t now_ms, problem_t *problem) {
    view_t view = journal_view(self, &self->arena, problem);
    /* Each read of a busy row merges all of its operands in the memtable, and only a flush stores
     * the merged result. With little traffic, RocksDB would not flush for days. */
    if (self->unflushed_merges >= FLUSH_AFTER_MERGES) {
        store_start_flush(self->store, FAMILY_DERIVED);
        self->unflushed_merges = 0;
    }
    TRY(trim_log(self, &view));
    return trim_receipts(self, &view, now_ms);
}

status_t journal_find_answer(const view_t *view, slice_t request_id, int64_t now_ms,
                             slice_t *answer) {
    status_t status = ST_NOT_FOUND;
    change_t receipt;
    for (uint64_t age = 0; age < 2 && status == ST_NOT_FOUND; age++)
        status = VIEW_LOAD(view, FAMILY_RECEIPTS,
                           receipt_key(view->arena, period_of(now_ms) - age, request_id), change,
                           &receipt);
    *answer = receipt.answer;
    return status;
}

/* Every slot move scans all receipts, of which there may be a million, so this rejects most of them
 * without decoding. A receipt starts with a msgpack fixmap byte, then the slot's tag and the slot,
 * unless the slot is 0. */
static bool is_of_other_slot(slice_t receipt, const slot_set_t *slots) {
    enum { SLOT_TAG = 2, ONE_BYTE_FOLLOWS = 0xCC };
    const uint8_t *bytes = (const uint8_t *)receipt.ptr;
    if (receipt.len < 3 || bytes[1] != SLOT_TAG)
        return false;
    slice_t slot = bytes[2] < ONE_BYTE_FOLLOWS
                       ? slice_at(bytes + 2, 1)
                       : slice_head(slice_skip(receipt, 3), bytes[2] == ONE_BYTE_FOLLOWS ? 1 : 2);
    return !slot_set_has(slots, big_endian_read(slot) % SLOT_COUNT);
}

status_t journal_read_receipts(const view_t *view, const slot_set_t *slots, slice_t from_key,
                               change_list_t *receipts, slice_t *next_key) {
    enum { MAX_PASSED = 50000, MAX_TAKEN = 2000 };
    size_t id_at = receipt_key(view->arena, 0, SLICE("")).len, passed = 0;
    cursor_t *cursor =
        cursor_open(view, FAMILY_RECEIPTS, (key_range_t){.first = from_key}, SCAN_FORWARD);
    *next_key = SLICE("");
    for (slice_t key, value; !next_key->len && cursor_next(cursor, &key, &value);) {
        change_t receipt;
        if (passed++ == MAX_PASSED || receipts->count == MAX_TAKEN)
            *next_key = arena_copy(view->arena, key);
        else if (!is_of_other_slot(value, slots) && DECODE(view->arena, change, value, &receipt) &&
                 slot_set_has(slots, receipt.slot % SLOT_COUNT))
            LIST_ADD(view->arena, *receipts) =
                (change_t){.slot = receipt.slot,
                           .request_id = arena_copy(view->arena, slice_skip(key, id_at)),
                           .answer = arena_copy(view->arena, receipt.answer)};
    }
    return cursor_close(&cursor);
}

status_t journal_read(const view_t *view, uint64_t first, uint64_t last, size_t max_bytes,
                      change_list_t *changes) {
    *changes = (change_list_t){0};
    key_range_t range = {journal_change_key(view->arena, first),
                         journal_change_key(view->arena, last + 1)};
    cursor_t *cursor = cursor_open(view, FAMILY_LOG, range, SCAN_FORWARD);
    status_t status = ST_OK;
    slice_t key, value;
    for (size_t size = 0; status == ST_OK && size < max_bytes && cursor_next(cursor, &key, &value);
         size += value.len)
        status = view_decode(view, &change_type, arena_copy(view->arena, value),
                             &LIST_ADD(view->arena, *changes));
    TRY(cursor_close(&cursor));
    TRY(status);
    return changes->count && changes->items[0].position.index == first ? ST_OK : ST_NOT_FOUND;
}
