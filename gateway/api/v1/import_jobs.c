/* GET /api/v1/imports, GET /api/v1/imports/{id} and POST /api/v1/imports/{id}/stop */
#include "gateway/api/routes.h"
#include "gateway/service/imports/jobs.h"

static const char *state_name(const import_job_t *job) {
    static const char *const names[] = {[IMPORT_RUNNING] = "running",
                                        [IMPORT_DONE] = "done",
                                        [IMPORT_STOPPED] = "stopped",
                                        [IMPORT_FAILED] = "failed",
                                        [IMPORT_INTERRUPTED] = "interrupted"};
    if (job->state == IMPORT_RUNNING && job->is_asked_to_stop)
        return "stopping";
    return names[MIN(job->state, IMPORT_INTERRUPTED)];
}

static json_t *json_of_failure(const import_job_t *job) {
    if (job->state != IMPORT_FAILED)
        return json_null();
    problem_t problem;
    problem_set(&problem, status_from_wire(job->failure), "%.*s", SLICE_ARG(job->failure_detail));
    return problem_to_json(&problem);
}

static json_t *json_of_job(arena_t *arena, const import_job_t *job) {
    const import_progress_t *progress = &job->progress;
    bool has_ended = job->state != IMPORT_RUNNING && job->state != IMPORT_INTERRUPTED;
    json_t *json = json_object();
    json_set(json, "import_id", json_of_text(job->import_id));
    json_set(json, "name", json_of_optional_text(job->name));
    json_set(json, "dry_run", json_boolean(job->is_dry_run));
    json_set(json, "state", json_string(state_name(job)));
    json_set(json, "rows_done", json_of_count(progress->rows_done));
    json_set(json, "rows_expected",
             json_of_known_count(MAX(progress->rows_expected, progress->rows_done),
                                 progress->rows_expected));
    json_set(json, "created", json_of_count(progress->created));
    json_set(json, "unchanged", json_of_count(progress->unchanged));
    json_set(json, "skipped", json_of_count(progress->skipped));
    json_set(json, "rejected_count", json_of_count(progress->rejected));
    json_set(json, "is_exact", json_boolean(has_ended && !progress->is_in_doubt));
    json_set(json, "problem", json_of_failure(job));
    json_set(json, "created_by", json_of_text(job->key_id));
    json_set(json, "created_at", json_of_time(arena, job->started_at_ms));
    json_set(json, "updated_at", json_of_time(arena, job->heard_at_ms));
    return json;
}

status_t route_list_imports(api_t *api) {
    import_job_list_t jobs;
    TRY(imports_list(&api->operation, &jobs));
    json_t *list = json_array();
    for (size_t i = jobs.count; i-- > 0;)
        json_array_append_new(list, json_of_job(api->arena, &jobs.items[i]));
    return reply_json(api->request, 200, json_pack("{s:o}", "imports", list));
}

status_t route_get_import(api_t *api) {
    import_job_t job;
    TRY(imports_get(&api->operation, api_argument(api, "id"), &job));
    return reply_json(api->request, 200, json_of_job(api->arena, &job));
}

status_t route_stop_import(api_t *api) {
    bool is_ahead;
    import_job_t job;
    TRY(api_flag_parameter(api, "ahead", &is_ahead));
    TRY(imports_stop(&api->operation, api_argument(api, "id"), is_ahead, &job));
    return reply_json(api->request, 200, json_of_job(api->arena, &job));
}
