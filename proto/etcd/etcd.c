#include "proto/etcd/etcd.h"

#include <jansson.h>
#include <sodium.h>
#include <unistd.h>

#include "proto/base/transfers.h"

enum {
    CONNECT_TIMEOUT_MS = 500,
    TIMEOUT_MS = 1000,
    REPLY_MAX_BYTES = 4 << 20,
    PREFIX_MAX_BYTES = 200
};

struct etcd {
    const settings_t *settings;
    arena_t arena;
    text_list_t urls;
    size_t current;
    CURL *curl;
    struct curl_slist *headers;
    kept_body_t reply;
    char error[CURL_ERROR_SIZE];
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

status_t etcd_check_settings(const settings_t *settings, endpoint_t *first, problem_t *problem) {
    arena_t arena = {0};
    text_list_t urls = split_urls(&arena, settings->etcd);
    bool are_sound = urls.count > 0;
    for (size_t i = urls.count; i-- > 0;)
        are_sound &= read_url(&arena, urls.items[i], first);
    arena_free(&arena);
    if (!are_sound)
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
    return ST_OK;
}

static void set_file(CURL *curl, CURLoption option, const char *path) {
    if (path[0])
        curl_easy_setopt(curl, option, path);
}

etcd_t *etcd_new(const settings_t *settings) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    etcd_t *self = memory_new(sizeof *self);
    self->settings = settings;
    self->urls = split_urls(&self->arena, settings->etcd);
    self->curl = curl_easy_init();
    INVARIANT(self->curl && self->urls.count);
    /* A member without a quorum then fails at once, and not after seven seconds. */
    self->headers =
        curl_slist_append(curl_slist_append(NULL, "Grpc-Metadata-hasleader: true"), "Expect:");
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(self->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(self->curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(self->curl, CURLOPT_ERRORBUFFER, self->error);
    self->reply.max_bytes = REPLY_MAX_BYTES;
    transfer_keep_body(self->curl, &self->reply);
    transfer_limit(self->curl, TIMEOUT_MS, NULL);
    set_file(self->curl, CURLOPT_CAINFO, settings->etcd_ca_file);
    set_file(self->curl, CURLOPT_SSLCERT, settings->etcd_cert_file);
    set_file(self->curl, CURLOPT_SSLKEY, settings->etcd_key_file);
    return self;
}

void etcd_destroy(etcd_t **self_p) {
    etcd_t *self = *self_p;
    if (!self)
        return;
    curl_easy_cleanup(self->curl);
    curl_slist_free_all(self->headers);
    curl_global_cleanup();
    buffer_free(&self->reply.bytes);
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

static status_t post_once(etcd_t *self, arena_t *arena, const char *method, json_t **reply,
                          problem_t *problem) {
    slice_t url = self->urls.items[self->current];
    bool is_https = slice_starts_with(url, SLICE("https"));
    buffer_clear(&self->reply.bytes);
    curl_easy_setopt(self->curl, CURLOPT_URL,
                     arena_printf(arena, "%.*s/v3/kv/%s", SLICE_ARG(url), method).ptr);
    CURLcode result = curl_easy_perform(self->curl);
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    /* Under TLS 1.3, a client that is turned away may only see the connection end. */
    bool may_be_tls = is_https && result != CURLE_COULDNT_CONNECT &&
                      result != CURLE_COULDNT_RESOLVE_HOST && result != CURLE_OPERATION_TIMEDOUT;
    if (result != CURLE_OK)
        return problem_set(
            problem, ST_UNAVAILABLE, "etcd at %.*s: %s%s", SLICE_ARG(url),
            self->error[0] ? self->error : curl_easy_strerror(result),
            may_be_tls ? ". Check the certificates in --etcd-ca-file and --etcd-cert-file" : "");
    *reply = self->reply.bytes.len
                 ? json_loadb(self->reply.bytes.ptr, self->reply.bytes.len, 0, NULL)
                 : NULL;
    if (status == 200 && json_is_object(json_object_get(*reply, "header")))
        return ST_OK;
    json_decref(*reply);
    return problem_set(problem, ST_UNAVAILABLE, "etcd at %.*s answers %ld%s: %.*s", SLICE_ARG(url),
                       status, status == 404 ? " (its JSON gateway needs enable-grpc-gateway)" : "",
                       SLICE_ARG(slice_head(buffer_slice(&self->reply.bytes), 120)));
}

/* A swap that is repeated at the next address cannot happen twice. */
static status_t post(etcd_t *self, arena_t *arena, const char *method, slice_t body, json_t **reply,
                     problem_t *problem) {
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body.ptr);
    for (size_t tries = 0; tries < self->urls.count; tries++) {
        if (post_once(self, arena, method, reply, problem) == ST_OK)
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
    TRY(post(self, arena, "range",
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
        self, arena, "txn",
        arena_printf(arena,
                     "{\"compare\":[{\"key\":\"%s\",\"target\":\"MOD\",\"mod_revision\":\"%.*s\"}],"
                     "\"success\":[{\"request_put\":{\"key\":\"%s\",\"value\":\"%s\"}}]}",
                     name, SLICE_ARG(revision), name, to_base64(arena, value)),
        &reply, problem));
    /* False is left out. */
    bool has_succeeded = json_is_true(json_object_get(reply, "succeeded"));
    json_decref(reply);
    return has_succeeded ? ST_OK : problem_set(problem, ST_CHANGED, "the key in etcd has changed");
}
