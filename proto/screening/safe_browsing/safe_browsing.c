#include "proto/screening/safe_browsing/safe_browsing.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/http_client.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/screening/safe_browsing/protocol.h"

enum { KEY_MAX_BYTES = 256, REPLY_MAX_BYTES = 8 << 20, TIMEOUT_MS = 20000, LOOK_MS = 100 };

/* Its strings follow it in the same block. */
typedef struct {
    queue_item_t in_queue;
    suspect_t suspect;
} waiting_t;

struct safe_browsing {
    const settings_t *settings;
    metrics_t *metrics;
    threat_fn *on_threat;
    void *context;
    thread_t *thread;

    pthread_mutex_t lock;
    queue_t queue;
    safe_browsing_counts_t counts;

    /* Only its own thread touches these. */
    http_client_t http;
    waiting_t *batch[LOOKUP_MAX_URLS];
    size_t batch_size;
    unsigned failures;
};

static void enqueue(safe_browsing_t *self, waiting_t *waiting) {
    pthread_mutex_lock(&self->lock);
    bool has_room = self->counts.queued < SAFE_BROWSING_QUEUE_MAX;
    if (has_room) {
        queue_push(&self->queue, waiting);
        metric_set(self->metrics, METRIC_SAFE_BROWSING_QUEUE, (int64_t)++self->counts.queued);
    }
    pthread_mutex_unlock(&self->lock);
    if (!has_room) {
        metric_add(self->metrics, METRIC_SAFE_BROWSING_DROPPED, 1);
        free(waiting);
    }
}

static slice_t copy_text(char **free_space, slice_t text) {
    slice_t copy = slice_at(*free_space, text.len);
    *free_space = slice_copy_to(*free_space, text);
    return copy;
}

static waiting_t *waiting_new(const suspect_t *suspect) {
    waiting_t *self = memory_new(sizeof *self + suspect->name.domain.len + suspect->name.code.len +
                                 suspect->url.len);
    char *free_space = (char *)(self + 1);
    self->suspect.name.domain = copy_text(&free_space, suspect->name.domain);
    self->suspect.name.code = copy_text(&free_space, suspect->name.code);
    self->suspect.url = copy_text(&free_space, suspect->url);
    return self;
}

void safe_browsing_submit(safe_browsing_t *self, const suspect_t *suspect) {
    enqueue(self, waiting_new(suspect));
}

safe_browsing_counts_t safe_browsing_counts(safe_browsing_t *self) {
    pthread_mutex_lock(&self->lock);
    safe_browsing_counts_t counts = self->counts;
    pthread_mutex_unlock(&self->lock);
    return counts;
}

static void fill_batch(safe_browsing_t *self) {
    pthread_mutex_lock(&self->lock);
    while (self->batch_size < LOOKUP_MAX_URLS && self->queue.first)
        self->batch[self->batch_size++] = queue_pop(&self->queue);
    pthread_mutex_unlock(&self->lock);
}

static void end_batch(safe_browsing_t *self) {
    pthread_mutex_lock(&self->lock);
    self->counts.queued -= self->batch_size;
    self->counts.done += self->batch_size;
    metric_set(self->metrics, METRIC_SAFE_BROWSING_QUEUE, (int64_t)self->counts.queued);
    pthread_mutex_unlock(&self->lock);
    while (self->batch_size)
        free(self->batch[--self->batch_size]);
}

/* ST_BAD_REQUEST if the service will never take this batch. */
static status_t ask(safe_browsing_t *self, arena_t *arena, threat_list_t *threats,
                    problem_t *problem) {
    text_list_t urls = {0};
    for (size_t i = 0; i < self->batch_size; i++)
        LIST_ADD(arena, urls) = self->batch[i]->suspect.url;
    curl_easy_setopt(self->http.curl, CURLOPT_POSTFIELDS, lookup_request(arena, urls).ptr);
    CURLcode result = http_client_perform(&self->http, TIMEOUT_MS, self->thread);
    long status = self->http.status;
    if (result != CURLE_OK)
        return problem_set(problem, ST_UNAVAILABLE, "%s", curl_easy_strerror(result));
    if (status != 200)
        return problem_set(problem, status == 400 ? ST_BAD_REQUEST : ST_UNAVAILABLE,
                           "HTTP status %ld%s", status,
                           status < 500 ? "; check the key and its quota" : "");
    return lookup_read_reply(arena, buffer_slice(&self->http.body), threats)
               ? ST_OK
               : problem_set(problem, ST_UNAVAILABLE, "the reply is not a list of matches");
}

/* A finding that cannot be filed, as its shard is down, goes to the end of the queue. */
static void report(safe_browsing_t *self, const suspect_t *suspect, threat_list_t threats) {
    for (size_t i = 0; i < threats.count; i++) {
        const threat_t *threat = &threats.items[i];
        if (!slice_equal(threat->url, suspect->url))
            continue;
        if (self->on_threat(self->context, suspect, threat->type, threat->score) != ST_OK)
            enqueue(self, waiting_new(suspect));
        return;
    }
}

static int64_t check_batch(void *context, arena_t *arena) {
    safe_browsing_t *self = context;
    fill_batch(self);
    if (!self->batch_size)
        return LOOK_MS;
    threat_list_t threats = {0};
    problem_t problem;
    status_t status = ask(self, arena, &threats, &problem);
    metric_add(self->metrics,
               status == ST_OK ? METRIC_SAFE_BROWSING_ANSWERED : METRIC_SAFE_BROWSING_FAILED, 1);
    if (status == ST_OK) {
        for (size_t i = 0; i < self->batch_size && !thread_should_stop(self->thread); i++)
            report(self, &self->batch[i]->suspect, threats);
        end_batch(self);
        self->failures = 0;
        return self->settings->safe_browsing_interval_ms;
    }
    if (status == ST_BAD_REQUEST) {
        metric_add(self->metrics, METRIC_SAFE_BROWSING_DROPPED, (int64_t)self->batch_size);
        end_batch(self);
    }
    int64_t wait_ms = lookup_back_off_ms(self->settings->safe_browsing_back_off_ms,
                                         ++self->failures, random_quick());
    log_warning("abuse", "Safe Browsing failed: %s; next try in %" PRId64 " s", problem.detail,
                wait_ms / SECOND_MS);
    return wait_ms;
}

static status_t prepare_curl(safe_browsing_t *self, arena_t *arena, problem_t *problem) {
    const settings_t *settings = self->settings;
    slice_t key, url = slice_of(settings->safe_browsing_url);
    if (file_read(arena, settings->safe_browsing_key_file, KEY_MAX_BYTES, &key, problem) != ST_OK)
        return problem_set(problem, ST_BAD_REQUEST, "--safe-browsing-key-file: %s",
                           problem->detail);
    key = slice_trim(key);
    if (!key.len)
        return problem_set(problem, ST_BAD_REQUEST, "--safe-browsing-key-file: the file is empty");
    if (!slice_starts_with(url, SLICE("http://")) && !slice_starts_with(url, SLICE("https://")))
        return problem_set(problem, ST_BAD_REQUEST,
                           "--safe-browsing-url must start with https:// or http://");
    http_client_open(&self->http, REPLY_MAX_BYTES);
    char *escaped = curl_easy_escape(self->http.curl, key.ptr, (int)key.len);
    url = arena_printf(arena, "%s%ckey=%s", url.ptr, slice_has(url, '?') ? '&' : '?', escaped);
    curl_free(escaped);
    self->http.headers =
        curl_slist_append(curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    curl_easy_setopt(self->http.curl, CURLOPT_URL, url.ptr);
    return ST_OK;
}

status_t safe_browsing_start(const settings_t *settings, metrics_t *metrics, threat_fn *on_threat,
                             void *context, safe_browsing_t **self_p, problem_t *problem) {
    *self_p = NULL;
    if (!settings->safe_browsing_key_file[0])
        return ST_OK;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return problem_set(problem, ST_UNAVAILABLE, "libcurl cannot start");
    safe_browsing_t *self = *self_p = memory_new(sizeof *self);
    *self =
        (safe_browsing_t){settings, metrics, on_threat, context, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_t arena = {0};
    status_t status = prepare_curl(self, &arena, problem);
    arena_free(&arena);
    if (status == ST_OK)
        thread_repeat(&self->thread, "sw-safe-browse", check_batch, self);
    else
        safe_browsing_stop(self_p);
    return status;
}

void safe_browsing_stop(safe_browsing_t **self_p) {
    safe_browsing_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    do {
        fill_batch(self);
        end_batch(self);
    } while (self->counts.queued);
    http_client_close(&self->http);
    free(self);
    *self_p = NULL;
}
