#include "gateway/cli/remote/secrets.h"

#include "proto/base/file.h"
#include "proto/base/random.h"
#include "proto/client/network.h"

enum { FILE_MAX_BYTES = 4096, TOKEN_LENGTH = 44, ADMIN_KEY_MIN_BYTES = 16 };

const char *secret_path(const settings_t *settings, arena_t *arena) {
    return settings->secret_file[0] ? settings->secret_file
                                    : path_join(arena, settings->data, SECRET_FILE);
}

const char *admin_key_path(const settings_t *settings, arena_t *arena) {
    return settings->admin_key_file[0] ? settings->admin_key_file
                                       : path_join(arena, settings->data, ADMIN_KEY_FILE);
}

static status_t load(const char *path, bool may_make, const char *prefix, arena_t *arena,
                     slice_t *content, problem_t *problem) {
    status_t status = file_read(arena, path, FILE_MAX_BYTES, content, problem);
    if (status != ST_NOT_FOUND || !may_make)
        return status;
    /* Replicas that share the file may all be creating it now, and must end up with one secret. */
    slice_t made = arena_printf(arena, "%s%s\n", prefix, random_token(arena, TOKEN_LENGTH).ptr);
    TRY(file_create_once(path, made, problem));
    return file_read(arena, path, FILE_MAX_BYTES, content, problem);
}

status_t secret_load(const char *path, bool may_make, arena_t *arena, slice_t *secret,
                     problem_t *problem) {
    status_t status = load(path, may_make, "", arena, secret, problem);
    if (status != ST_OK)
        return problem_set(
            problem, status,
            "%s. --secret-file must name a copy of the secret that the deployment's "
            "first serve or directory made. If that is lost, write %d or more random "
            "characters into the file, and give every process a copy",
            problem->detail, SECRET_MIN_BYTES);
    if (secret->len < SECRET_MIN_BYTES)
        return problem_set(
            problem, ST_STORAGE,
            "the secret in %s (--secret-file) is too short: it needs at least %d random bytes",
            path, SECRET_MIN_BYTES);
    return ST_OK;
}

bool key_fits_header(slice_t key) {
    for (size_t i = 0; i < key.len; i++)
        if (key.ptr[i] <= ' ' || key.ptr[i] > '~')
            return false;
    return true;
}

status_t admin_key_load(const char *path, bool may_make, arena_t *arena, slice_t *key,
                        problem_t *problem) {
    TRY(load(path, may_make, "sw_admin_", arena, key, problem));
    *key = slice_trim(*key);
    if (key->len >= ADMIN_KEY_MIN_BYTES && key_fits_header(*key))
        return ST_OK;
    return problem_set(
        problem, ST_STORAGE,
        "the admin key in %s must be one word of at least %d printable ASCII characters. "
        "Delete the file and restart to get a new one",
        path, ADMIN_KEY_MIN_BYTES);
}
