/* Refusing a damaged database, and remembering damage that is met later. */
#include <inttypes.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/base/log.h"
#include "storage/core/damage_scan.h"
#include "storage/core/store_internal.h"

status_t store_add_remedy(problem_t *problem) {
    if (problem->status != ST_CORRUPT || strstr(problem->detail, STORE_REMEDY))
        return problem->status;
    return problem_set(problem, ST_CORRUPT, "%s. " STORE_REMEDY, problem->detail);
}

void store_note_damage(store_t *self, const problem_t *problem) {
    pthread_mutex_lock(&self->damage_lock);
    bool is_first = self->damage.status == ST_OK;
    if (is_first)
        self->damage = *problem;
    pthread_mutex_unlock(&self->damage_lock);
    if (is_first)
        log_error("storage", "%s", problem->detail);
}

void store_forget_damage(store_t *self) {
    pthread_mutex_lock(&self->damage_lock);
    self->damage.status = ST_OK;
    pthread_mutex_unlock(&self->damage_lock);
}

bool store_is_damaged(store_t *self, problem_t *problem) {
    pthread_mutex_lock(&self->damage_lock);
    bool is_damaged = self->damage.status != ST_OK;
    if (is_damaged)
        *problem = self->damage;
    pthread_mutex_unlock(&self->damage_lock);
    return is_damaged;
}

status_t store_outcome(store_t *self, char *error, const char *action, problem_t *problem) {
    status_t status = store_status(error, action, problem);
    if (status == ST_CORRUPT) {
        store_add_remedy(problem);
        store_note_damage(self, problem);
    }
    return status;
}

/* Opening deletes the write-ahead logs. Without a marker, what looks like an unfinished last write
 * may be damage, so such a log is kept under a second name. */
static void keep_unfinished_log(const damage_scan_t *scan) {
    u64_list_t logs = damage_scan_list(scan, ".log");
    if (!logs.count || !scan->notes.count)
        return;
    const char *copy = path_join(scan->arena, scan->path, "UNFINISHED-LOG");
    unlink(copy);
    (void)!link(damage_scan_file_path(scan, logs.items[logs.count - 1], ".log"), copy);
}

status_t store_verify_files(store_t *self, problem_t *problem) {
    arena_t arena = {0};
    damage_scan_t scan = {.path = self->path, .arena = &arena};
    status_t status = damage_scan_database(&scan, false, problem);
    for (size_t i = 0; status == ST_OK && i < scan.notes.count; i++)
        log_warning("storage", "%s", scan.notes.items[i].ptr);
    if (status == ST_OK)
        keep_unfinished_log(&scan);
    arena_free(&arena);
    return status == ST_OK ? ST_OK : store_add_remedy(problem);
}

status_t store_check_age(const identity_t *identity, const char *data, store_merge_fn *merge,
                         problem_t *problem) {
    arena_t arena = {0};
    marker_t own, copy;
    const char *copy_path = marker_copy_path(&arena, data, identity->directory);
    marker_load(copy_path, &copy, problem);
    marker_load(path_join(&arena, identity->directory, "db/" MARKER_FILE), &own, problem);
    position_t reached = own.position;
    status_t status = ST_OK;
    /* The database's own marker may just be lagging, so read the position from the database. */
    if (copy.member == identity->member && marker_is_past(&copy, reached)) {
        store_t *store = store_open_to_read(
            identity->directory, &(store_options_t){.cache_mb = 1, .merge = merge}, problem);
        status = store ? store_find_position(store, &reached, problem) : problem->status;
        store_close(&store);
    }
    if (status == ST_OK && copy.member == identity->member && marker_is_past(&copy, reached))
        status = problem_set(problem, ST_CORRUPT,
                             "%s/db is an older copy: it ends at change %" PRIu64
                             ", but %s shows that change %" PRIu64 " was acknowledged",
                             identity->directory, reached.index, copy_path, copy.position.index);
    arena_free(&arena);
    return status == ST_OK ? ST_OK : store_add_remedy(problem);
}
