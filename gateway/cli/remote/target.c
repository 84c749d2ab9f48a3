#include "gateway/cli/remote/target.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "gateway/cli/remote/address_file.h"
#include "gateway/cli/remote/secrets.h"
#include "proto/base/file.h"
#include "proto/model/url/address.h"
#include "proto/model/values/text.h"

enum { KEY_MAX_BYTES = 4096, LOOPBACK_NETWORK = 127 };

const command_flag_t remote_flags[] = {
    {"url", "URL", "The server (or SHORTWIRE_URL); the one that runs in --data unless given"},
    {"key-file", "FILE", "Holds the API key (or SHORTWIRE_KEY); DIR/admin.key for a local server"},
    {"data", "DIR", "The data directory of a local serve or gateway (default: ./data)"},
    {"retry-s", "SECONDS", "How long to wait for a server that is busy or went away (default: 60)"},
    {0},
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* Empty when the URL has none. */
static slice_t part_of(CURLU *url, CURLUPart which, arena_t *arena) {
    char *part = NULL;
    curl_url_get(url, which, &part, 0);
    slice_t copy = arena_copy(arena, slice_of(part));
    curl_free(part);
    return copy;
}

static bool is_loopback(slice_t host) {
    address_t address;
    if (address_parse(host, &address) && address.len == IPV4_BYTES)
        return address.bytes[0] == LOOPBACK_NETWORK || slice_is(host, "0.0.0.0");
    return slice_is(host, "[::1]") || slice_is(host, "localhost") ||
           slice_ends_with(host, SLICE(".localhost"));
}

static bool read_url(const char *typed, arena_t *arena, target_t *self) {
    CURLU *url = curl_url();
    bool is_valid = curl_url_set(url, CURLUPART_URL, typed, CURLU_DISALLOW_USER) == CURLUE_OK;
    slice_t scheme = part_of(url, CURLUPART_SCHEME, arena);
    slice_t whole = part_of(url, CURLUPART_URL, arena);
    self->is_on_this_machine = is_loopback(text_lower(arena, part_of(url, CURLUPART_HOST, arena)));
    curl_url_cleanup(url);
    while (slice_ends_with(whole, SLICE("/")))
        whole.len--;
    self->url = arena_string(arena, whole);
    return is_valid && (slice_is(scheme, "http") || slice_is(scheme, "https")) &&
           !strpbrk(typed, "?#");
}

static bool names_local_server(const char *url, const char *local_url, arena_t *arena) {
    const slice_t by_name = SLICE("http://localhost:");
    if (slice_starts_with(slice_of(url), by_name))
        url = arena_printf(arena, "http://127.0.0.1:%s", url + by_name.len).ptr;
    return local_url && strcmp(url, local_url) == 0;
}

static status_t take_key(slice_t text, const char *source, arena_t *arena, target_t *self,
                         problem_t *problem) {
    text = slice_trim(text);
    if (!text.len || !key_fits_header(text))
        return problem_set(problem, ST_BAD_REQUEST,
                           "%s must hold an API key and nothing else: one word of printable ASCII",
                           source);
    self->key = arena_string(arena, text);
    return ST_OK;
}

static status_t read_key(const char *path, arena_t *arena, target_t *self, problem_t *problem) {
    slice_t text;
    status_t status = file_read(arena, path, KEY_MAX_BYTES, &text, problem);
    if (status != ST_OK)
        return problem_set(problem, ST_KEY_REQUIRED,
                           "%s. Give a key with --key-file or SHORTWIRE_KEY", problem->detail);
    return take_key(text, path, arena, self, problem);
}

/* `links edit CODE --url DESTINATION` is an easy slip, and must not hand the key to that site. */
static bool key_is_for_another_server(const char *url, arena_t *arena) {
    const char *usual_url = variable("SHORTWIRE_URL");
    target_t usual = {0};
    return usual_url && read_url(usual_url, arena, &usual) && strcmp(url, usual.url) != 0;
}

/* `local_path` is NULL unless the server is the local one. */
static status_t find_key(const invocation_t *invocation, const char *local_path, arena_t *arena,
                         target_t *self) {
    problem_t *problem = invocation->problem;
    const char *path = invocation_flag(invocation, "key-file"), *key = variable("SHORTWIRE_KEY");
    if (!path && local_path &&
        (!key || (invocation_flag(invocation, "data") && path_exists(local_path))))
        path = local_path;
    if (path)
        return read_key(path, arena, self, problem);
    if (key && !local_path && key_is_for_another_server(self->url, arena))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--url names another server than SHORTWIRE_URL, so SHORTWIRE_KEY is not "
                           "sent to it. Give its key with --key-file");
    if (key)
        return take_key(slice_of(key), "SHORTWIRE_KEY", arena, self, problem);
    return problem_set(problem, ST_KEY_REQUIRED,
                       "%s is not the server that runs in the data directory, so the admin key "
                       "there is not sent to it. Give a key with --key-file or SHORTWIRE_KEY",
                       self->url);
}

status_t target_find(const invocation_t *invocation, arena_t *arena, target_t *self) {
    settings_t local = settings_defaults();
    const char *url = invocation_flag(invocation, "url");
    const char *data = invocation_flag(invocation, "data");
    if (!data) {
        url = url ? url : variable("SHORTWIRE_URL");
        data = variable("SHORTWIRE_DATA");
    }
    local.data = data ? data : local.data;
    const char *local_url = address_file_read(arena, local.data);
    if (!url && !local_url)
        return problem_set(invocation->problem, ST_UNAVAILABLE,
                           "found no running server in %s. Start one, name its directory with "
                           "--data (as a user who may read it), or give --url",
                           local.data);
    if (url && !read_url(url, arena, self))
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "--url or SHORTWIRE_URL must be http:// or https:// and a host, with no "
                           "user or query, such as https://sho.rt");
    if (url && !names_local_server(self->url, local_url, arena))
        return find_key(invocation, NULL, arena, self);
    /* By its address, since another program may listen at the IPv6 meaning of localhost. */
    self->url = local_url;
    self->is_on_this_machine = true;
    return find_key(invocation, admin_key_path(&local, arena), arena, self);
}
