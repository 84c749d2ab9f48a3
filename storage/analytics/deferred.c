#include "storage/analytics/deferred.h"

#include <stdlib.h>

#include "storage/analytics/keys.h"

/* A step takes a few milliseconds, so it delays neither clicks nor the replicas' heartbeats. */
enum { STEP_OWNERS = 1000, STEP_BYTES = 128 * 1024 };

void deferred_free(deferred_t *self) {
    for (size_t i = 0; i < MAX_WINDOWS; i++)
        window_sums_destroy(&self->sums[i]);
}

static window_sums_t *take_sums(deferred_t *self, const window_t *window) {
    for (size_t i = 0; i < MAX_WINDOWS; i++) {
        window_sums_t *sums = self->sums[i];
        if (sums && window_sums_are_of(sums, window)) {
            self->sums[i] = NULL;
            return sums;
        }
    }
    return window_sums_new(window);
}

/* Loads the record and makes the sums agree with it. The caller holds the mutex. */
static status_t catch_up(deferred_t *self, const view_t *view, maintenance_t *maintenance) {
    TRY(maintenance_load(view, maintenance));
    window_list_t windows = maintenance->windows;
    if (windows.count > MAX_WINDOWS)
        return problem_set(view->problem, ST_CORRUPT, "too many runs of clicks are deferred");
    /* A replica's new copy may have other entries under the same numbers. */
    unsigned openings = store_count_openings(view->store);
    if (openings != self->store_openings)
        deferred_free(self);
    self->store_openings = openings;
    window_sums_t *kept[MAX_WINDOWS] = {0};
    for (size_t i = 0; i < windows.count; i++)
        kept[i] = take_sums(self, &windows.items[i]);
    deferred_free(self);
    memcpy(self->sums, kept, sizeof kept);
    for (size_t i = 0; i < windows.count; i++)
        TRY(window_sums_catch_up(self->sums[i], view, &windows.items[i]));
    return ST_OK;
}

status_t deferred_refresh(deferred_t *self, const view_t *view, size_t *owners) {
    pthread_mutex_lock(&self->mutex);
    status_t status = catch_up(self, view, &(maintenance_t){0});
    *owners = 0;
    for (size_t i = 0; i < MAX_WINDOWS && self->sums[i]; i++)
        *owners += window_sums_count(self->sums[i]);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* The caller holds the mutex. The owners that the current write group adds are not yet counted. */
static bool is_closed(const deferred_t *self, const maintenance_t *maintenance, size_t place) {
    const window_sums_t *sums = self->sums[place];
    return place + 1 < maintenance->windows.count ||
           (place == 0 && maintenance->written_through.len) ||
           maintenance->windows.items[place].bytes >= WINDOW_MAX_BYTES ||
           (sums && window_sums_count(sums) >= WINDOW_MAX_OWNERS);
}

/* A window over the entries that the change logs. Only today's are deferred, so that a window is
 * of one day and pruning need not wait for it. */
static window_t window_of_change(const change_t *change, int64_t now_ms, bool *has_today) {
    window_t window = {
        .day = (uint64_t)(now_ms / DAY_MS), .opened_at_ms = now_ms, .extended_at_ms = now_ms};
    for (size_t i = 0; i < change->edits.count; i++) {
        const edit_t *edit = &change->edits.items[i];
        if (!key_is_in_click_log(edit->key))
            continue;
        uint64_t number = click_log_key_number(edit->key);
        window.first_entry = window.first_entry ? window.first_entry : number;
        window.end_entry = number + 1;
        window.bytes += edit->value.len; /* a start reads past those of other days too */
        *has_today |= key_day(edit->key) == window.day;
    }
    return window;
}

static bool extend_last(deferred_t *self, maintenance_t *maintenance, const window_t *added) {
    if (!maintenance->windows.count)
        return false;
    size_t place = maintenance->windows.count - 1;
    window_t *last = &maintenance->windows.items[place];
    pthread_mutex_lock(&self->mutex);
    bool is_open = !is_closed(self, maintenance, place);
    pthread_mutex_unlock(&self->mutex);
    if (!is_open || last->day != added->day || last->end_entry != added->first_entry)
        return false;
    last->end_entry = added->end_entry;
    last->extended_at_ms = added->extended_at_ms;
    last->bytes += added->bytes;
    return true;
}

static bool open_next(arena_t *arena, maintenance_t *maintenance, const window_t *added) {
    window_list_t *windows = &maintenance->windows;
    if (windows->count >= MAX_WINDOWS || added->day < maintenance->first_whole_day)
        return false;
    window_list_t longer = {0};
    for (size_t i = 0; i <= windows->count; i++)
        LIST_ADD(arena, longer) = i < windows->count ? windows->items[i] : *added;
    *windows = longer;
    return true;
}

status_t deferred_take(deferred_t *self, const view_t *view, uint64_t clicks, int64_t now_ms,
                       change_t *change) {
    maintenance_t maintenance;
    TRY(maintenance_load(view, &maintenance));
    bool has_today = false;
    window_t added = window_of_change(change, now_ms, &has_today);
    bool may_open = has_today && clicks >= DEFER_FROM_CLICKS;
    if (maintenance.phase != REBUILD_IDLE ||
        !(extend_last(self, &maintenance, &added) ||
          (may_open && open_next(view->arena, &maintenance, &added))))
        return ST_OK;
    /* The record goes first, since deriving an entry's rows consults it. */
    edit_list_t logged = change->edits;
    change->edits = (edit_list_t){0};
    maintenance_save(view, change, &maintenance);
    for (size_t i = 0; i < logged.count; i++)
        LIST_ADD(view->arena, change->edits) = logged.items[i];
    return ST_OK;
}

static bool is_due(const deferred_t *self, const maintenance_t *maintenance, int64_t now_ms) {
    /* A rebuild counts the deferred entries too, and drops the windows when it ends. */
    if (!maintenance->windows.count || maintenance->phase != REBUILD_IDLE)
        return false;
    const window_t *window = maintenance->windows.items;
    return is_closed(self, maintenance, 0) || now_ms < window->opened_at_ms ||
           now_ms - WINDOW_MAX_AGE_MS >= window->opened_at_ms ||
           now_ms - WINDOW_MAX_QUIET_MS >= window->extended_at_ms;
}

static void write_step(window_sums_t *sums, const view_t *view, maintenance_t *maintenance,
                       change_t *change) {
    arena_t *arena = view->arena;
    u64_list_t left = window_sums_after(sums, maintenance->written_through);
    summed_rollup_list_t rollups = {0};
    for (size_t bytes = 0;
         rollups.count < left.count && rollups.count < STEP_OWNERS && bytes < STEP_BYTES;) {
        size_t owner = left.items[rollups.count];
        maintenance->written_through = arena_copy(arena, window_sums_name(sums, owner));
        summed_rollup_t summed = {click_link_split(maintenance->written_through),
                                  maintenance->windows.items[0].day,
                                  window_sums_rollup(sums, owner, arena)};
        bytes += summed.rollup.len;
        LIST_ADD(arena, rollups) = summed;
    }
    if (rollups.count == left.count) {
        maintenance->windows =
            (window_list_t){maintenance->windows.items + 1, maintenance->windows.count - 1};
        maintenance->written_through = (slice_t){0};
    }
    maintenance_add_rollups(view, change, rollups);
    maintenance_save(view, change, maintenance);
}

status_t deferred_write_some(deferred_t *self, const view_t *view, int64_t now_ms,
                             change_t *change) {
    maintenance_t maintenance;
    pthread_mutex_lock(&self->mutex);
    status_t status = catch_up(self, view, &maintenance);
    if (status == ST_OK && is_due(self, &maintenance, now_ms))
        write_step(self->sums[0], view, &maintenance, change);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static void copy_sums(counts_t *self, const window_sums_t *sums, slice_t written_through,
                      const deferred_query_t *query) {
    arena_t *arena = self->view.arena;
    for (size_t i = 0, owner; i < query->links.count; i++)
        if (window_sums_find(sums, &query->links.items[i], &owner) &&
            slice_compare(window_sums_name(sums, owner), written_through) > 0)
            LIST_ADD(arena, self->deferred) = (deferred_sum_t){
                i, query->links.items[i], window_sums_total(sums, owner),
                query->wants_rollups ? window_sums_rollup(sums, owner, arena) : (slice_t){0}};
    for (size_t owner = 0; query->links_of_tenant.len && owner < window_sums_count(sums); owner++) {
        slice_t name = window_sums_name(sums, owner);
        click_link_t link = click_link_split(name);
        if (link.code.len && slice_equal(link.tenant_id, query->links_of_tenant) &&
            slice_compare(name, written_through) > 0)
            LIST_ADD(arena, self->deferred) =
                (deferred_sum_t){.link = click_link_split(arena_copy(arena, name)),
                                 .total = window_sums_total(sums, owner)};
    }
}

status_t counts_open(counts_t *self, deferred_t *deferred, const view_t *view,
                     const deferred_query_t *query) {
    maintenance_t maintenance;
    *self = (counts_t){.view = *view};
    /* The snapshot is taken under the mutex, so that the sums are never newer than it. */
    pthread_mutex_lock(&deferred->mutex);
    view_take_snapshot(&self->view);
    status_t status = catch_up(deferred, &self->view, &maintenance);
    for (size_t i = 0; status == ST_OK && i < maintenance.windows.count; i++)
        copy_sums(self, deferred->sums[i], i == 0 ? maintenance.written_through : SLICE(""), query);
    pthread_mutex_unlock(&deferred->mutex);
    self->generation = maintenance.generation;
    return status;
}

void counts_close(counts_t *self) {
    view_release_snapshot(&self->view);
}
