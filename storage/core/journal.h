/* The journal is the only way to write to a store. Changes are appended to a numbered log and
 * applied to the records, and a group of them is then committed with a single sync. Only one thread
 * writes. */
#ifndef STORAGE_CORE_JOURNAL_H
#define STORAGE_CORE_JOURNAL_H

#include "proto/model/cluster/slot_set.h"
#include "proto/wire/replica_messages.h"
#include "storage/core/change.h"
#include "storage/core/view.h"

/* The log's column family holds the changes by index. One key before them holds the batch that a
 * replica has staged. */
#define JOURNAL_STAGED_KEY SLICE("a")
#define JOURNAL_CHANGES ((key_range_t){.first = SLICE("c")})
slice_t journal_change_key(arena_t *arena, uint64_t index);

/* Commands that work on a stopped store commit in groups of this size. */
enum { JOURNAL_BULK_BYTES = 4 * 1024 * 1024 };

typedef struct journal journal_t;

/* Updates the derived rows for one edit. It runs before the edit shows in `view`, so it can load
 * the record's old value. It must depend on nothing but the edit and the view. */
typedef status_t derive_fn(journal_t *journal, const view_t *view, const edit_t *edit);

/* `derive` may be NULL. The log is trimmed to about `log_mb`. NULL on failure. */
journal_t *journal_open(store_t *store, derive_fn *derive, int64_t log_mb, problem_t *problem);
void journal_close(journal_t **self_p);

/* The position of the last committed change. Any thread may ask, and its later reads see at least
 * that change. */
position_t journal_position(journal_t *self);
/* Reloads the position, after the store was replaced. */
status_t journal_find_end(journal_t *self, problem_t *problem);

/* The writer's view. */
view_t journal_view(journal_t *self, arena_t *arena, problem_t *problem);

/* Starts a group, after reopening the store if the last one left it unusable. */
void journal_begin(journal_t *self, int64_t now_ms);
/* Numbers later changes under `epoch`, which must not be lower than the current one. The caller
 * must append a change next. */
void journal_start_epoch(journal_t *self, uint64_t epoch);
/* The same for an empty log, whose first change then gets that position. */
void journal_start_at(journal_t *self, position_t first);
/* Gives the change the next number and adds it to the log. */
void journal_append(journal_t *self, change_t *change);
/* Carries out an appended change. If this fails, so does the whole group. */
status_t journal_apply(journal_t *self, const change_t *change, problem_t *problem);
/* The size of the group so far; 0 when there is nothing to commit. */
size_t journal_pending_bytes(const journal_t *self);
/* The group's changes, which are valid until the group ends. */
log_batch_t journal_pending_batch(const journal_t *self);
/* Replaces the staged batch. An empty `record` removes it. */
void journal_put_staged(journal_t *self, slice_t record);
/* Commits this group without a sync. Use it only if the group can be recreated from what is already
 * on the disk. */
void journal_skip_sync(journal_t *self);
/* Checks for every failure of the commit that can be detected in advance. */
status_t journal_prepare(journal_t *self, problem_t *problem);
/* Ends the group without writing it. */
void journal_abandon(journal_t *self);
/* Ends the group. After a failure it is unknown whether the group will be there after a restart. */
status_t journal_commit(journal_t *self, int64_t now_ms, problem_t *problem);

/* For commands that work on a stopped store. Appends and applies a change, unless it has no edits,
 * and commits the group once it is large. */
status_t journal_submit(journal_t *self, change_t change, int64_t now_ms, problem_t *problem);
/* Submits what `describe` makes of each committed record whose key starts with `kind`. */
typedef status_t record_change_fn(const view_t *view, slice_t key, slice_t value, change_t *change);
status_t journal_submit_for_each(journal_t *self, char kind, record_change_fn *describe,
                                 int64_t now_ms, problem_t *problem);

/* Derived rows; these copy their arguments. Merges and range deletes show only once committed. */
void journal_put_derived(journal_t *self, slice_t key, slice_t value);
void journal_delete_derived(journal_t *self, slice_t key);
/* The range must start at a key of at most one byte; store_tune gives the reason. */
void journal_delete_derived_range(journal_t *self, key_range_t range);
void journal_merge(journal_t *self, slice_t key, slice_t operand);

/* For derived rows that many changes add to: `derive` is called once, at the end of the group, with
 * copies of all its items. A group has only one such function. */
typedef status_t derive_all_fn(journal_t *journal, const view_t *view, const slice_t *items,
                               size_t count);
void journal_derive_later(journal_t *self, derive_all_fn *derive, slice_t item);

/* Lets the log grow to 64 times its usual size in order to keep the changes from `index` on. An
 * index of 0 ends this. */
void journal_keep_from(journal_t *self, uint64_t index);
/* Adds to the group the removal of old log entries and receipts, if there are enough of them. */
status_t journal_trim(journal_t *self, int64_t now_ms, problem_t *problem);

/* The answer that a recent request got, or ST_NOT_FOUND. */
status_t journal_find_answer(const view_t *view, slice_t request_id, int64_t now_ms,
                             slice_t *answer);

LIST(change);

/* Reads one page of the receipts of those slots, starting at `from_key`, as changes without edits.
 * `next_key` is where the next page starts, and is empty after the last. */
status_t journal_read_receipts(const view_t *view, const slot_set_t *slots, slice_t from_key,
                               change_list_t *receipts, slice_t *next_key);

/* The changes from `first` through `last`, or as many of them as fit in about `max_bytes`.
 * ST_NOT_FOUND when the log no longer has the first. */
status_t journal_read(const view_t *view, uint64_t first, uint64_t last, size_t max_bytes,
                      change_list_t *changes);

#endif
