#include <sys/stat.h>

#include "gateway/cli/remote/secrets.h"
#include "gateway/main/node/state.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/model/accounts/api_key.h"

enum { TIMEOUT_MS = 2000 };

/* Replicas may have different files, or none. The newest counts, so that a failover never brings
 * back a key that was replaced. */
static status_t choose_key(const node_t *self, bool may_make, arena_t *arena, configure_t *wanted,
                           problem_t *problem) {
    const char *path = admin_key_path(self->settings, arena);
    bool is_replica = self->local_actors[0].driver;
    slice_t key;
    struct stat file = {0};
    /* The time is read before the content, so that an old key cannot get a newer file's time. */
    bool was_there = stat(path, &file) == 0;
    status_t status = admin_key_load(path, may_make, arena, &key, problem);
    if (status != ST_OK)
        return is_replica && status == ST_NOT_FOUND ? ST_OK : status;
    int64_t written_at_ms = was_there
                                ? file.st_mtim.tv_sec * SECOND_MS + file.st_mtim.tv_nsec / 1000000
                                : clock_wall_ms();
    slice_t hash = api_key_hash(arena, key);
    if (!is_replica || written_at_ms > wanted->admin_key_written_at_ms) {
        wanted->admin_key_hash = hash;
        wanted->admin_key_written_at_ms = written_at_ms;
    } else if (!slice_equal(hash, wanted->admin_key_hash)) {
        log_rarely(
            LEVEL_WARNING, "directory",
            "the key in %s does not work, as another replica has a newer one; copy that here",
            path);
    }
    return ST_OK;
}

static status_t publish(node_t *self, bool may_make_key, arena_t *arena, problem_t *problem) {
    const driver_t *driver = self->local_actors[0].driver;
    cluster_t cluster = client_cluster(self->client, arena);
    configure_t wanted = {cluster.base_url, cluster.admin_key_hash,
                          cluster.admin_key_written_at_ms};
    TRY(choose_key(self, may_make_key, arena, &wanted, problem));
    bool is_given = self->settings->base_url[0];
    if (!driver || (driver_is_primary(driver) && (is_given || !cluster.base_url.len)))
        wanted.base_url = is_given || self->roles == FOR_ALL ? self->base_url : SLICE("");
    bool is_same = slice_equal(wanted.base_url, cluster.base_url) &&
                   slice_equal(wanted.admin_key_hash, cluster.admin_key_hash);
    if (!is_same && (!driver || cluster.version) &&
        client_ask(self->client, arena, &EXCHANGE(CONFIGURE, &wanted, NULL), TIMEOUT_MS, problem) !=
            ST_OK)
        log_rarely(LEVEL_ERROR, "directory", "the admin key and base URL are not in force yet: %s",
                   problem->detail);
    return ST_OK;
}

status_t shared_settings_publish(node_t *self, bool may_make_key, problem_t *problem) {
    arena_t arena = {0};
    status_t status = publish(self, may_make_key, &arena, problem);
    arena_free(&arena);
    return status;
}
