#include "actors/shell/backups.h"

#include "actors/shell/admission.h"
#include "storage/backup/files.h"

status_t backups_make_checkpoint(call_t *call) {
    const checkpoint_request_t *request = call->request;
    checkpoint_t *checkpoint = call->reply;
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

void backups_publish_metrics(const call_t *call) {
    metric_set(call->metrics, METRIC_CHECKPOINTS, checkpoints_count(call->checkpoints));
    metric_set(call->metrics, METRIC_LAST_BACKUP, checkpoints_last_backup_s(call->checkpoints));
}
