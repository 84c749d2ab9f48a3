/* The routes through which `shortwire backup` reads every store and log. Nothing of a backup is
 * kept in the gateway, so each request may go to another. */
#include "gateway/service/backups.h"
#include "gateway/api/routes.h"

static json_t *store_to_json(api_t *api, const member_t *member, const checkpoint_t *checkpoint) {
    json_t *files = json_array();
    for (size_t i = 0; i < checkpoint->files.count; i++) {
        const store_file_t *file = &checkpoint->files.items[i];
        json_array_append_new(files, json_pack("{so sI}", "name", json_of_text(file->name), "size",
                                               (json_int_t)file->size));
    }
    return json_pack("{so ss sI so}", "member", json_of_id(api->arena, member->id), "role",
                     role_name(member->role), "data_format", (json_int_t)checkpoint->format,
                     "files", files);
}

status_t route_start_backup(api_t *api) {
    snapshot_t snapshot;
    TRY(snapshot_take(&api->operation, &snapshot));
    json_t *stores = json_array();
    for (size_t i = 0; i < snapshot.members.count; i++)
        json_array_append_new(
            stores, store_to_json(api, &snapshot.members.items[i], &snapshot.checkpoints[i]));
    return reply_json(api->request, 201,
                      json_pack("{so so so sI so}", "backup_id",
                                json_of_id(api->arena, snapshot.id), "deployment",
                                json_of_id(api->arena, snapshot.deployment), "began_at",
                                json_of_time(api->arena, (int64_t)(snapshot.id / 1000)),
                                "frozen_at_ms", (json_int_t)clock_wall_ms(), "stores", stores));
}

static status_t name_backup(api_t *api, checkpoint_request_t *request) {
    *request = (checkpoint_request_t){0};
    /* An id is a time, and a false one would show as that of the last backup. */
    if (slice_to_id(api_argument(api, "id"), &request->id) &&
        request->id / 1000 <= (uint64_t)(api->operation.now_ms + HOUR_MS))
        return ST_OK;
    return problem_set(api->problem, ST_NOT_FOUND, "there is no such backup");
}

status_t route_keep_backup(api_t *api) {
    checkpoint_request_t request;
    TRY(name_backup(api, &request));
    TRY(snapshot_keep(&api->operation, &request));
    return reply_no_content(api->request);
}

status_t route_end_backup(api_t *api) {
    checkpoint_request_t request;
    TRY(name_backup(api, &request));
    slice_t outcome = request_parameter(api->request, "outcome");
    request.is_complete = slice_is(outcome, "complete");
    if (outcome.ptr && !request.is_complete)
        return field_refuse(api->problem, "outcome", "must be complete, or be left out");
    TRY(snapshot_ask(&api->operation, snapshot_members(&api->operation.cluster, api->arena),
                     MSG_CHECKPOINT_DROP, &request, NULL));
    return reply_no_content(api->request);
}

static status_t ask_about_file(api_t *api, message_type_t type, void *reply) {
    checkpoint_request_t request;
    uint64_t id;
    TRY(name_backup(api, &request));
    TRY(api_number_parameter(api, "offset", 0, JSON_SAFE_INTEGER, &request.offset));
    request.name = request_parameter(api->request, "name");
    member_t *member = slice_to_id(request_parameter(api->request, "member"), &id)
                           ? cluster_member(&api->operation.cluster, id)
                           : NULL;
    if (!member)
        return problem_set(api->problem, ST_NOT_FOUND, "?member= names no member of the backup");
    return snapshot_ask(&api->operation, (member_list_t){member, 1}, type, &request, reply);
}

status_t route_backup_checksum(api_t *api) {
    store_file_t file = {0};
    TRY(ask_about_file(api, MSG_CHECKPOINT_SUM, &file));
    return reply_json(api->request, 200,
                      json_pack("{so}", "checksum", json_of_text(file.checksum)));
}

status_t route_backup_file(api_t *api) {
    file_chunk_t chunk = {0};
    TRY(ask_about_file(api, MSG_CHECKPOINT_READ, &chunk));
    reply_send(api->request, 200, "application/octet-stream", chunk.content);
    return ST_OK;
}

status_t route_read_changes(api_t *api) {
    slice_t body;
    changes_poll_t poll;
    changes_round_t round;
    TRY(api_read_body(api, &body));
    if (!DECODE(api->arena, changes_poll, body, &poll) || poll.cursors.count > CLUSTER_MAX_MEMBERS)
        return problem_set(api->problem, ST_BAD_REQUEST,
                           "the body must be empty, or what `shortwire backup --follow` sends");
    TRY(changes_read_round(&api->operation, &poll, &round));
    reply_send(api->request, 200, "application/octet-stream",
               ENCODE(api->arena, changes_round, &round));
    return ST_OK;
}
