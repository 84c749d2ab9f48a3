#include "storage/analytics/maintenance.h"

#include "proto/base/log.h"
#include "storage/analytics/keys.h"
#include "storage/analytics/rollup_writer.h"
#include "storage/core/key.h"

enum { STEP_BYTES = 1024 * 1024, STEP_ROWS = 10000 };

status_t upkeep_load(const view_t *view, upkeep_t *upkeep) {
    return allow_missing(VIEW_LOAD(view, FAMILY_RECORDS, UPKEEP_KEY, upkeep, upkeep));
}

static void save(const view_t *view, change_t *change, const upkeep_t *upkeep) {
    change_put(change, view->arena, UPKEEP_KEY, ENCODE(view->arena, upkeep, upkeep));
}

static slice_t key_after(arena_t *arena, slice_t key) {
    key_draft_t next = {0};
    key_add_text(&next, key);
    return key_finish(&next, arena);
}

static key_range_t left_to_copy(arena_t *arena, const upkeep_t *upkeep) {
    key_range_t range = older_rollups_range(arena, upkeep->generation, upkeep->first_whole_day);
    if (upkeep->copied_through.len)
        range.first = key_after(arena, upkeep->copied_through);
    return range;
}

status_t upkeep_start_rebuild(const view_t *view, change_t *change) {
    upkeep_t upkeep;
    TRY(upkeep_load(view, &upkeep));
    if (upkeep.phase != REBUILD_IDLE)
        return ST_OK;
    upkeep.phase = REBUILD_COPYING;
    save(view, change, &upkeep);
    return ST_OK;
}

/* The last key of one step's share of the range; empty when the range is. */
static status_t measure_step(const view_t *view, family_t family, key_range_t range, slice_t *last,
                             bool *is_all) {
    cursor_t *cursor = cursor_open(view, family, range, SCAN_FORWARD);
    key_draft_t seen = {0};
    size_t rows = 0, bytes = 0;
    slice_t key, value;
    while (!(*is_all = !cursor_next(cursor, &key, &value)) && rows++ < STEP_ROWS &&
           bytes < STEP_BYTES) {
        seen.len = 0;
        key_add_bytes(&seen, key);
        bytes += value.len;
    }
    *last = key_finish(&seen, view->arena);
    return cursor_close(&cursor);
}

static status_t advance_rebuild(const view_t *view, upkeep_t *upkeep) {
    slice_t last = {0};
    bool is_all = true;
    if (upkeep->phase == REBUILD_COPYING) {
        if (upkeep->first_whole_day)
            TRY(measure_step(view, FAMILY_DERIVED, left_to_copy(view->arena, upkeep), &last,
                             &is_all));
        upkeep->copied_through =
            is_all ? generation_range(view->arena, upkeep->generation).limit : last;
        upkeep->phase = is_all ? REBUILD_REPLAYING : REBUILD_COPYING;
        return ST_OK;
    }
    TRY(measure_step(view, FAMILY_RECORDS,
                     click_log_range(view->arena, upkeep->next_entry, UINT64_MAX), &last, &is_all));
    if (is_all)
        *upkeep = (upkeep_t){.generation = upkeep->generation + 1,
                             .first_whole_day = upkeep->first_whole_day};
    else
        upkeep->next_entry = click_log_key_number(last) + 1;
    return ST_OK;
}

static status_t prune(const view_t *view, upkeep_t *upkeep, uint64_t first_kept_day,
                      change_t *change, bool *has_more) {
    key_range_t old = {day_index_key(view->arena, 0, 0),
                       day_index_key(view->arena, first_kept_day, 0)};
    cursor_t *cursor = cursor_open(view, FAMILY_DERIVED, old, SCAN_FORWARD);
    uint64_t first_whole_day = upkeep->first_whole_day;
    for (slice_t key, value;
         change->edits.count < STEP_ROWS && cursor_next(cursor, &key, &value);) {
        slice_t entry = click_log_key_of_index(view->arena, key);
        change_delete(change, view->arena, entry);
        if (key_day(entry) >= upkeep->first_whole_day)
            upkeep->first_whole_day = key_day(entry) + 1;
    }
    *has_more = change->edits.count == STEP_ROWS;
    if (upkeep->first_whole_day != first_whole_day)
        save(view, change, upkeep);
    return cursor_close(&cursor);
}

status_t upkeep_step(const view_t *view, uint64_t first_kept_day, change_t *change,
                     bool *has_more) {
    upkeep_t upkeep;
    TRY(upkeep_load(view, &upkeep));
    if (upkeep.phase == REBUILD_IDLE)
        return first_kept_day ? prune(view, &upkeep, first_kept_day, change, has_more) : ST_OK;
    TRY(advance_rebuild(view, &upkeep));
    save(view, change, &upkeep);
    *has_more = true;
    return ST_OK;
}

static status_t copy_pruned_days(const roller_t *roller, const view_t *view, const upkeep_t *before,
                                 const upkeep_t *after) {
    key_range_t range = {left_to_copy(view->arena, before).first,
                         key_after(view->arena, after->copied_through)};
    cursor_t *cursor = cursor_open(view, FAMILY_DERIVED, range, SCAN_FORWARD);
    for (slice_t key, value; before->first_whole_day && cursor_next(cursor, &key, &value);)
        if (key_day(key) < before->first_whole_day)
            roller_add_rollup(roller, key, value);
    return cursor_close(&cursor);
}

static status_t replay(const roller_t *roller, const view_t *view, const upkeep_t *before,
                       uint64_t limit) {
    cursor_t *cursor =
        cursor_open(view, FAMILY_RECORDS, click_log_range(view->arena, before->next_entry, limit),
                    SCAN_FORWARD);
    text_list_t entries = {0};
    for (slice_t key, value; cursor_next(cursor, &key, &value);)
        if (key_day(key) >= before->first_whole_day)
            LIST_ADD(view->arena, entries) = arena_copy(view->arena, value);
    TRY(cursor_close(&cursor));
    if (roller_add_entries(roller, entries.items, entries.count, view->problem) != ST_OK)
        log_rarely(LEVEL_ERROR, "analytics", "the rebuild leaves something out: %s",
                   view->problem->detail);
    return ST_OK;
}

/* A step is the only change in its group, so the committed rows that it walks are all there are. */
static status_t derive_step(journal_t *journal, const view_t *view, slice_t record) {
    upkeep_t before, after;
    TRY(upkeep_load(view, &before));
    TRY(view_decode(view, &upkeep_type, record, &after));
    roller_t roller = {.journal = journal, .generation = before.generation + 1};
    if (before.phase == REBUILD_COPYING)
        return copy_pruned_days(&roller, view, &before, &after);
    if (before.phase != REBUILD_REPLAYING)
        return ST_OK;
    if (after.phase == REBUILD_REPLAYING)
        return replay(&roller, view, &before, after.next_entry);
    journal_delete_derived_range(journal, generation_range(view->arena, before.generation));
    return replay(&roller, view, &before, UINT64_MAX);
}

/* All of a group's entries at once. Rows are most of what clicks cost, so the further analytics
 * falls behind, the cheaper each click gets. */
static status_t derive_rollups(journal_t *journal, const view_t *view, const slice_t *entries,
                               size_t count) {
    upkeep_t upkeep;
    TRY(upkeep_load(view, &upkeep));
    roller_t roller = {journal, upkeep.generation, upkeep.first_whole_day, upkeep.copied_through};
    return roller_add_entries(&roller, entries, count, view->problem);
}

status_t analytics_derive(journal_t *journal, const view_t *view, const edit_t *edit) {
    if (slice_equal(edit->key, UPKEEP_KEY))
        return derive_step(journal, view, edit->value);
    if (!key_is_in_click_log(edit->key))
        return ST_OK;
    slice_t index_key =
        day_index_key(view->arena, key_day(edit->key), click_log_key_number(edit->key));
    if (edit->kind != EDIT_PUT) {
        journal_delete_derived(journal, index_key);
        return ST_OK;
    }
    journal_put_derived(journal, index_key, SLICE(""));
    journal_derive_later(journal, derive_rollups, edit->value);
    return ST_OK;
}
