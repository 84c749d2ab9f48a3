#include "actors/runtime/backups.h"

#include <xxhash.h>

#include "actors/runtime/admission.h"
#include "proto/base/clock.h"
#include "storage/backup/files.h"

status_t backups_make_checkpoint(call_t *call) {
    const checkpoint_request_t *request = call->request;
    checkpoint_t *checkpoint = call->reply;
    /* A copy would spread the damage to the replica that loads it. */
    if (store_is_damaged(call->view.store, call->problem))
        return problem_set(call->problem, ST_UNAVAILABLE,
                           "the %s is damaged, so it gives no copy: %s",
                           role_name(call->identity->role), call->problem->detail);
    TRY(checkpoints_make(call->checkpoints, call->view.store, request->id, call->now_ms,
                         call->arena, checkpoint, call->problem));
    /* Until the deployment's version rises, an older program can still load its data. */
    checkpoint->format = admission_minimum_program(call->admission);
    return ST_OK;
}

status_t backups_keep_checkpoint(call_t *call) {
    const checkpoint_request_t *request = call->request;
    return checkpoints_keep(call->checkpoints, request->id, call->now_ms, call->problem);
}

static status_t find_file(call_t *call, const char **path) {
    const checkpoint_request_t *request = call->request;
    return checkpoints_find_file(call->checkpoints, request->id, request->name, call->now_ms,
                                 call->arena, path, call->problem);
}

status_t backups_sum_file(call_t *call) {
    const char *path;
    TRY(find_file(call, &path));
    return file_measure(path, call->arena, call->reply, call->problem);
}

status_t backups_read_file(call_t *call) {
    const checkpoint_request_t *request = call->request;
    const char *path;
    TRY(find_file(call, &path));
    return file_chunk_at(path, request->offset, call->arena,
                         &((file_chunk_t *)call->reply)->content, call->problem);
}

status_t backups_drop_checkpoint(call_t *call) {
    const checkpoint_request_t *request = call->request;
    checkpoints_drop(call->checkpoints, request->id);
    return request->is_complete
               ? checkpoints_note_backup(call->checkpoints, (int64_t)(request->id / 1000000),
                                         call->problem)
               : ST_OK;
}

/* ST_NOT_FOUND when the log does not have that change. */
static status_t cursor_at(call_t *call, uint64_t index, log_cursor_t *cursor) {
    slice_t bytes;
    change_t change;
    TRY(view_get(&call->view, FAMILY_LOG, journal_change_key(call->arena, index), &bytes));
    TRY(view_decode(&call->view, &change_type, bytes, &change));
    *cursor =
        (log_cursor_t){call->identity->member, change.position, XXH3_64bits(bytes.ptr, bytes.len)};
    return ST_OK;
}

/* ST_NOT_FOUND when the log does not go on from there. */
static status_t read_after(call_t *call, log_cursor_t after, size_t max_bytes,
                           change_page_t *page) {
    uint64_t index = after.position.index;
    log_cursor_t own = {0};
    if (index > call->position.index)
        return ST_NOT_FOUND;
    if (index)
        TRY(cursor_at(call, index, &own));
    if (own.checksum != after.checksum)
        return ST_NOT_FOUND;
    key_range_t range = {journal_change_key(call->arena, index + 1),
                         journal_change_key(call->arena, call->position.index + 1)};
    cursor_t *cursor = cursor_open(&call->view, FAMILY_LOG, range, SCAN_FORWARD);
    size_t bytes = 0;
    for (slice_t key, value; (!bytes || bytes < max_bytes) && cursor_next(cursor, &key, &value) &&
                             (bytes || slice_equal(key, range.first));
         bytes += value.len)
        LIST_ADD(call->arena, page->changes) = arena_copy(call->arena, value);
    TRY(cursor_close(&cursor));
    index += page->changes.count;
    page->more = index < call->position.index;
    return page->changes.count ? cursor_at(call, index, &page->through) : ST_NOT_FOUND;
}

status_t backups_read_changes(call_t *call) {
    const change_request_t *request = call->request;
    change_page_t *page = call->reply;
    page->through = request->after;
    size_t max_bytes = MIN(request->page_bytes, CHECKPOINT_CHUNK_BYTES);
    bool has_news =
        call->position.index && !position_equal(request->after.position, call->position);
    status_t status = has_news ? read_after(call, request->after, max_bytes, page) : ST_OK;
    if (status == ST_NOT_FOUND) {
        *page = (change_page_t){.missed = true};
        status = cursor_at(call, call->position.index, &page->through);
    }
    backup_followers_note(call->backup_followers, request->progress,
                          (page->missed ? page->through : request->after).position.index,
                          call->now_ms);
    return status;
}

void backups_publish_metrics(const call_t *call) {
    backup_following_t following = backup_followers_summary(call->backup_followers, call->now_ms);
    int64_t last_backup_s = checkpoints_last_backup_s(call->checkpoints);
    int64_t newest_ms = MAX(following.complete_until_ms, last_backup_s * SECOND_MS);
    int64_t lag_ms = call->now_ms - (newest_ms ? newest_ms : following.started_at_ms);
    metric_set(call->metrics, METRIC_CHECKPOINTS, checkpoints_count(call->checkpoints));
    metric_set(call->metrics, METRIC_LAST_BACKUP, last_backup_s);
    metric_set(call->metrics, METRIC_BACKUP_LAG, lag_ms > 0 ? lag_ms / SECOND_MS : 0);
    metric_set(call->metrics, METRIC_BACKUP_FOLLOWERS, following.active);
}
