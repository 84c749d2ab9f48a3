#include "proto/client/etcd/etcd.h"

#include <jansson.h>
#include <sodium.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/http_client.h"
#include "proto/client/resolver.h"

enum {
    CONNECT_TIMEOUT_MS = 500,
    TIMEOUT_MS = 1000,
    FIRST_LOOKUP_MS = 100,
    TOKEN_TIMEOUT_MS = 3000,
    PAUSE_AFTER_REJECTION_MS = 2000,
    PASSWORD_MAX_BYTES = 1024,
    REPLY_MAX_BYTES = 4 << 20,
    PREFIX_MAX_BYTES = 200
};

struct etcd {
    const settings_t *settings;
    arena_t arena;
    text_list_t urls;
    size_t current;
    http_client_t http;
    struct curl_slist *addresses; /* of the current URL's host */
    bool is_working;              /* the last request to that URL was answered */
    int64_t created_at_ms;
    char error[CURL_ERROR_SIZE];
    problem_t rejection; /* of the password, which is not sent again until that time */
    int64_t rejected_until_ms;
};

static text_list_t split_urls(arena_t *arena, const char *text) {
    text_list_t urls = {0};
    for (slice_t rest = slice_of(text); rest.len;) {
        slice_t url = slice_trim(slice_cut(&rest, ','));
        url.len -= slice_ends_with(url, SLICE("/"));
        LIST_ADD(arena, urls) = url;
    }
    return urls;
}

static bool read_url(arena_t *arena, slice_t url, endpoint_t *endpoint) {
    slice_t scheme = slice_cut(&url, ':');
    return (slice_is(scheme, "http") || slice_is(scheme, "https")) &&
           endpoint_parse(arena_printf(arena, "tcp:%.*s", SLICE_ARG(url)), endpoint,
                          &(problem_t){0}) == ST_OK;
}

/* The body of a request for a token. */
static status_t read_credentials(const settings_t *settings, arena_t *arena, slice_t *body,
                                 problem_t *problem) {
    slice_t content;
    TRY(file_read(arena, settings->etcd_password_file, PASSWORD_MAX_BYTES, &content, problem));
    slice_t password = slice_cut(&content, '\n');
    password.len -= slice_ends_with(password, SLICE("\r"));
    json_t *json = password.len ? json_pack("{s:s, s:s%}", "name", settings->etcd_user, "password",
                                            password.ptr, password.len)
                                : NULL;
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    if (!text)
        return problem_set(problem, ST_BAD_REQUEST,
                           "the first line of %s must be the password, and it and --etcd-user must "
                           "be UTF-8",
                           settings->etcd_password_file);
    *body = arena_printf(arena, "%s", text);
    free(text);
    return ST_OK;
}

static status_t check_credentials(const settings_t *settings, problem_t *problem) {
    if (!settings->etcd_user[0] != !settings->etcd_password_file[0])
        return problem_set(problem, ST_BAD_REQUEST,
                           "--etcd-user and --etcd-password-file must be given together");
    arena_t arena = {0};
    bool are_valid = !settings->etcd_user[0] ||
                     read_credentials(settings, &arena, &(slice_t){0}, problem) == ST_OK;
    arena_free(&arena);
    return are_valid
               ? ST_OK
               : problem_set(problem, ST_BAD_REQUEST, "--etcd-password-file: %s", problem->detail);
}

status_t etcd_check_settings(const settings_t *settings, endpoint_t *first, problem_t *problem) {
    arena_t arena = {0};
    text_list_t urls = split_urls(&arena, settings->etcd);
    bool are_valid = urls.count > 0;
    for (size_t i = urls.count; i-- > 0;)
        are_valid &= read_url(&arena, urls.items[i], first);
    arena_free(&arena);
    if (!are_valid)
        return problem_set(
            problem, ST_BAD_REQUEST,
            "--etcd takes addresses such as http://10.0.0.1:2379, separated by commas");
    if (strlen(settings->etcd_prefix) > PREFIX_MAX_BYTES)
        return problem_set(problem, ST_BAD_REQUEST, "--etcd-prefix may have %d bytes",
                           PREFIX_MAX_BYTES);
    const char *files[] = {settings->etcd_ca_file, settings->etcd_cert_file,
                           settings->etcd_key_file};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i][0] && access(files[i], R_OK) != 0)
            return problem_set(problem, ST_BAD_REQUEST, "cannot read %s, which is needed for etcd",
                               files[i]);
    return check_credentials(settings, problem);
}

static void set_file(CURL *curl, CURLoption option, const char *path) {
    if (path[0])
        curl_easy_setopt(curl, option, path);
}

/* `token` may be NULL. */
static void set_headers(etcd_t *self, arena_t *arena, const char *token) {
    curl_slist_free_all(self->http.headers);
    /* A member without a quorum then fails at once, and not after seven seconds. */
    self->http.headers =
        curl_slist_append(curl_slist_append(NULL, "Grpc-Metadata-hasleader: true"), "Expect:");
    if (token)
        self->http.headers = curl_slist_append(self->http.headers,
                                               arena_printf(arena, "Authorization: %s", token).ptr);
}

/* The other members' names are looked up before they are needed. */
static void look_up_hosts(etcd_t *self) {
    endpoint_t endpoint;
    for (size_t i = 0; i < self->urls.count; i++)
        if (read_url(&self->arena, self->urls.items[i], &endpoint) &&
            host_is_name(endpoint_host(&endpoint)))
            resolver_find(endpoint_host(&endpoint), AF_UNSPEC, true, &(host_addresses_t){0});
}

etcd_t *etcd_new(const settings_t *settings) {
    etcd_t *self = memory_new(sizeof *self);
    self->settings = settings;
    self->urls = split_urls(&self->arena, settings->etcd);
    self->created_at_ms = clock_steady_ms();
    look_up_hosts(self);
    INVARIANT(self->urls.count);
    http_client_open(&self->http, REPLY_MAX_BYTES);
    set_headers(self, &self->arena, NULL);
    curl_easy_setopt(self->http.curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(self->http.curl, CURLOPT_PROXY, "");
    curl_easy_setopt(self->http.curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(self->http.curl, CURLOPT_ERRORBUFFER, self->error);
    set_file(self->http.curl, CURLOPT_CAINFO, settings->etcd_ca_file);
    set_file(self->http.curl, CURLOPT_SSLCERT, settings->etcd_cert_file);
    set_file(self->http.curl, CURLOPT_SSLKEY, settings->etcd_key_file);
    return self;
}

void etcd_destroy(etcd_t **self_p) {
    etcd_t *self = *self_p;
    if (!self)
        return;
    http_client_close(&self->http);
    curl_slist_free_all(self->addresses);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

static const char *to_base64(arena_t *arena, slice_t bytes) {
    size_t size = sodium_base64_ENCODED_LEN(bytes.len, sodium_base64_VARIANT_ORIGINAL);
    return sodium_bin2base64(arena_alloc(arena, size), size, (const uint8_t *)bytes.ptr, bytes.len,
                             sodium_base64_VARIANT_ORIGINAL);
}

static slice_t from_base64(arena_t *arena, slice_t text) {
    uint8_t *bytes = arena_alloc(arena, text.len + 1);
    size_t len = 0;
    bool is_read = text.len && sodium_base642bin(bytes, text.len, text.ptr, text.len, NULL, &len,
                                                 NULL, sodium_base64_VARIANT_ORIGINAL) == 0;
    return slice_at(bytes, is_read ? len : 0);
}

static bool reply_says(const etcd_t *self, const char *words) {
    return slice_contains(buffer_slice(&self->http.body), slice_of(words));
}

/* These are etcd's errors for no token, an expired one, and one from before a change of users or
 * roles. They share their codes with other errors, so only the text identifies them. */
static bool wants_token(const etcd_t *self) {
    return reply_says(self, "user name is empty") || reply_says(self, "invalid auth token") ||
           reply_says(self, "revision of auth store is old") ||
           reply_says(self, "revision in header is old");
}

static status_t explain_refusal(const etcd_t *self, slice_t url, long status, problem_t *problem) {
    const settings_t *settings = self->settings;
    if (wants_token(self) && !settings->etcd_user[0])
        return problem_set(problem, ST_UNAVAILABLE,
                           "etcd at %.*s: authentication is on; give --etcd-user and "
                           "--etcd-password-file",
                           SLICE_ARG(url));
    if (reply_says(self, "authentication failed"))
        return problem_set(
            problem, ST_UNAVAILABLE,
            "etcd at %.*s: it rejects the user %s (--etcd-user) or the password in %s",
            SLICE_ARG(url), settings->etcd_user, settings->etcd_password_file);
    if (reply_says(self, "permission denied"))
        return problem_set(
            problem, ST_UNAVAILABLE,
            "etcd at %.*s: permission denied; give the user %s a role with readwrite "
            "on the prefix %s",
            SLICE_ARG(url), settings->etcd_user, settings->etcd_prefix);
    if (reply_says(self, "CommonName"))
        return problem_set(problem, ST_UNAVAILABLE,
                           "etcd at %.*s: with authentication on, it refuses a client "
                           "certificate with a common name; give --etcd-cert-file one without",
                           SLICE_ARG(url));
    return problem_set(problem, ST_UNAVAILABLE, "etcd at %.*s answers %ld%s: %.*s", SLICE_ARG(url),
                       status, status == 404 ? " (its JSON gateway needs enable-grpc-gateway)" : "",
                       SLICE_ARG(slice_head(buffer_slice(&self->http.body), 120)));
}

/* Gives libcurl the host's last known addresses. Its own lookup would hold up a failover for as
 * long as DNS takes, even past the timeout. Only a client that has just started waits a moment. */
static status_t supply_addresses(etcd_t *self, arena_t *arena, slice_t url, problem_t *problem) {
    endpoint_t endpoint;
    if (!read_url(arena, url, &endpoint) || !host_is_name(endpoint_host(&endpoint)))
        return ST_OK;
    slice_t name = endpoint_host(&endpoint);
    host_addresses_t found;
    while (resolver_find(name, AF_UNSPEC, self->is_working, &found) == HOST_PENDING &&
           clock_steady_ms() < self->created_at_ms + FIRST_LOOKUP_MS)
        clock_sleep_ms(1);
    if (!found.count)
        return problem_set(problem, ST_UNAVAILABLE,
                           "etcd at %.*s: the address of its host has not been found",
                           SLICE_ARG(url));
    slice_t entry = arena_printf(arena, "%.*s:%u", SLICE_ARG(name), endpoint_port(&endpoint));
    for (size_t i = 0; i < found.count; i++)
        entry = arena_printf(arena, strchr(found.items[i], ':') ? "%s%c[%s]" : "%s%c%s", entry.ptr,
                             i ? ',' : ':', found.items[i]);
    curl_slist_free_all(self->addresses);
    self->addresses = curl_slist_append(NULL, entry.ptr);
    curl_easy_setopt(self->http.curl, CURLOPT_RESOLVE, self->addresses);
    return ST_OK;
}

static status_t post_once(etcd_t *self, arena_t *arena, const char *method, slice_t body,
                          int64_t timeout_ms, json_t **reply, problem_t *problem) {
    slice_t url = self->urls.items[self->current];
    bool is_https = slice_starts_with(url, SLICE("https"));
    TRY(supply_addresses(self, arena, url, problem));
    curl_easy_setopt(self->http.curl, CURLOPT_POSTFIELDS, body.ptr);
    curl_easy_setopt(self->http.curl, CURLOPT_URL,
                     arena_printf(arena, "%.*s/v3/%s", SLICE_ARG(url), method).ptr);
    CURLcode result = http_client_perform(&self->http, timeout_ms, NULL);
    self->is_working = result == CURLE_OK;
    /* Under TLS 1.3, a client that is turned away may only see the connection end. */
    bool may_be_tls = is_https && result != CURLE_COULDNT_CONNECT &&
                      result != CURLE_COULDNT_RESOLVE_HOST && result != CURLE_OPERATION_TIMEDOUT;
    if (result != CURLE_OK)
        return problem_set(
            problem, ST_UNAVAILABLE, "etcd at %.*s: %s%s", SLICE_ARG(url),
            self->error[0] ? self->error : curl_easy_strerror(result),
            may_be_tls ? ". Check the certificates in --etcd-ca-file and --etcd-cert-file" : "");
    *reply =
        self->http.body.len ? json_loadb(self->http.body.ptr, self->http.body.len, 0, NULL) : NULL;
    if (self->http.status == 200 && json_is_object(json_object_get(*reply, "header")))
        return ST_OK;
    json_decref(*reply);
    return explain_refusal(self, url, self->http.status, problem);
}

static status_t fetch_token(etcd_t *self, arena_t *arena, problem_t *problem) {
    slice_t credentials;
    json_t *reply = NULL;
    if (read_credentials(self->settings, arena, &credentials, problem) != ST_OK)
        return problem_set(problem, ST_UNAVAILABLE, "etcd's password: %s", problem->detail);
    /* etcd refuses even this request if it has an expired token. */
    set_headers(self, arena, NULL);
    TRY(post_once(self, arena, "auth/authenticate", credentials, TOKEN_TIMEOUT_MS, &reply,
                  problem));
    const char *token = json_string_value(json_object_get(reply, "token"));
    bool is_usable = token && token[0] && !strpbrk(token, "\r\n");
    if (is_usable)
        set_headers(self, arena, token);
    json_decref(reply);
    return is_usable ? ST_OK : problem_set(problem, ST_UNAVAILABLE, "etcd gave no usable token");
}

/* Checking a password costs etcd about a tenth of a second, so a wrong one is seldom repeated. */
static status_t renew_token(etcd_t *self, arena_t *arena, problem_t *problem) {
    if (clock_steady_ms() < self->rejected_until_ms)
        return problem_copy(problem, &self->rejection);
    status_t status = fetch_token(self, arena, problem);
    if (status != ST_OK && reply_says(self, "authentication failed")) {
        self->rejection = *problem;
        self->rejected_until_ms = clock_steady_ms() + PAUSE_AFTER_REJECTION_MS;
    }
    return status;
}

/* Asking for a token only when etcd wants one lets its authentication be turned on or off while
 * the service runs. */
static status_t post_with_token(etcd_t *self, arena_t *arena, const char *method, slice_t body,
                                json_t **reply, problem_t *problem) {
    status_t status = post_once(self, arena, method, body, TIMEOUT_MS, reply, problem);
    if (status == ST_OK || !self->settings->etcd_user[0] || !wants_token(self))
        return status;
    TRY(renew_token(self, arena, problem));
    return post_once(self, arena, method, body, TIMEOUT_MS, reply, problem);
}

/* Retrying at the next address is safe, because a compare-and-swap cannot succeed twice. */
static status_t post(etcd_t *self, arena_t *arena, const char *method, slice_t body, json_t **reply,
                     problem_t *problem) {
    for (size_t tries = 0; tries < self->urls.count; tries++) {
        if (post_with_token(self, arena, method, body, reply, problem) == ST_OK)
            return ST_OK;
        self->current = (self->current + 1) % self->urls.count;
    }
    return ST_UNAVAILABLE;
}

static const char *full_key(const etcd_t *self, arena_t *arena, slice_t key, const char *suffix) {
    return to_base64(arena, arena_printf(arena, "%s%.*s%s", self->settings->etcd_prefix,
                                         SLICE_ARG(key), suffix));
}

status_t etcd_read(etcd_t *self, arena_t *arena, slice_t key, bool is_prefix,
                   etcd_entry_list_t *entries, problem_t *problem) {
    json_t *reply = NULL;
    *entries = (etcd_entry_list_t){0};
    TRY(post(self, arena, "kv/range",
             arena_printf(arena, "{\"key\":\"%s\",\"range_end\":\"%s\"}",
                          full_key(self, arena, key, ""),
                          is_prefix ? full_key(self, arena, key, "\xff") : ""),
             &reply, problem));
    const json_t *found = json_object_get(reply, "kvs");
    for (size_t i = 0; i < json_array_size(found); i++) {
        const json_t *entry = json_array_get(found, i);
        LIST_ADD(arena, *entries) = (etcd_entry_t){
            from_base64(arena, slice_of(json_string_value(json_object_get(entry, "value")))),
            arena_copy(arena, slice_of(json_string_value(json_object_get(entry, "mod_revision"))))};
    }
    json_decref(reply);
    return ST_OK;
}

status_t etcd_swap(etcd_t *self, arena_t *arena, slice_t key, slice_t revision, slice_t value,
                   problem_t *problem) {
    const char *name = full_key(self, arena, key, "");
    json_t *reply = NULL;
    TRY(post(
        self, arena, "kv/txn",
        arena_printf(arena,
                     "{\"compare\":[{\"key\":\"%s\",\"target\":\"MOD\",\"mod_revision\":\"%.*s\"}],"
                     "\"success\":[{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\"}}]}",
                     name, SLICE_ARG(revision), name, to_base64(arena, value)),
        &reply, problem));
    /* etcd leaves the field out when it is false. */
    bool has_succeeded = json_is_true(json_object_get(reply, "succeeded"));
    json_decref(reply);
    return has_succeeded ? ST_OK : problem_set(problem, ST_CHANGED, "the key in etcd has changed");
}
