#include "proto/screening/lists/lists.h"

#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "proto/model/links/decision.h"
#include "proto/model/values/text.h"
#include "proto/screening/lists/list_file.h"

typedef enum { KIND_DENY, KIND_ALLOW, KIND_FEED, KIND_COUNT } kind_t;
/* The first two are also the names of the operator's lists. */
static const char *const FLAGS[KIND_COUNT] = {"deny-list", "allow-list", "feed"};

typedef struct {
    kind_t kind;
    slice_t name;
    uint64_t score;
    list_file_t file;
    entry_set_t *entries;
    uint64_t seen_stamp, tried_stamp;
    bool is_stale; /* the file was refused, and an earlier one is in force */
} source_t;

struct lists {
    arena_t arena;
    metrics_t *metrics;
    bool allow_only;
    int64_t poll_ms;
    struct {
        source_t *items; /* highest score first */
        size_t count;
    } sources;
    pthread_rwlock_t lock; /* over each source's `entries`; a reload takes it only to swap them */
    _Atomic uint64_t digest;
    thread_t *thread;
};

static void update_digest_and_metrics(lists_t *self) {
    uint64_t digest = self->allow_only;
    int64_t entries = 0, stale = 0;
    for (size_t i = 0; i < self->sources.count; i++) {
        const source_t *source = &self->sources.items[i];
        uint64_t facts[] = {source->score, entry_set_digest(source->entries)};
        digest += XXH3_64bits_withSeed(facts, sizeof facts,
                                       XXH3_64bits(source->name.ptr, source->name.len));
        entries += (int64_t)entry_set_count(source->entries);
        stale += source->is_stale;
    }
    metric_set(self->metrics, METRIC_LIST_ENTRIES, entries);
    metric_set(self->metrics, METRIC_LISTS_STALE, stale);
    self->digest = digest;
}

static void use_entries(lists_t *self, source_t *source, const list_content_t *content) {
    entry_set_t *old = source->entries;
    pthread_rwlock_wrlock(&self->lock);
    source->entries = content->entries;
    pthread_rwlock_unlock(&self->lock);
    entry_set_destroy(&old);
    source->file.needs_line_end = source->kind == KIND_FEED && content->ends_with_line_end;
    log_info("lists", "--%s %s has %zu entries", FLAGS[source->kind], source->file.path,
             entry_set_count(content->entries));
    if (content->unreadable_lines)
        log_warning("lists", "--%s %s: skipped %zu lines without a host or URL, first line %zu",
                    FLAGS[source->kind], source->file.path, content->unreadable_lines,
                    content->first_unreadable_line);
}

/* A file may be half written. So it is read only once it has not changed for one poll, and the
 * result is dropped if the file changed during the reading. */
static void refresh(lists_t *self, source_t *source) {
    uint64_t stamp = list_file_stamp(source->file.path);
    bool is_due = stamp == source->seen_stamp && stamp != source->tried_stamp;
    source->seen_stamp = stamp;
    if (!is_due)
        return;
    list_content_t content;
    problem_t problem;
    status_t status = list_file_read(&source->file, self->thread, &content, &problem);
    if (thread_should_stop(self->thread) || list_file_stamp(source->file.path) != stamp) {
        entry_set_destroy(&content.entries);
        return;
    }
    /* Failing to read may pass without the file changing, as when descriptors run out. */
    if (status != ST_STORAGE)
        source->tried_stamp = stamp;
    else if (source->is_stale)
        return;
    source->is_stale = status != ST_OK;
    if (source->is_stale)
        log_warning("lists", "--%s %s cannot be used: %s. Its last good entries stay in force",
                    FLAGS[source->kind], source->file.path, problem.detail);
    else
        use_entries(self, source, &content);
    update_digest_and_metrics(self);
    metric_add(self->metrics, source->is_stale ? METRIC_LISTS_REFUSED : METRIC_LISTS_RELOADED, 1);
}

static void watch(void *context) {
    lists_t *self = context;
    while (thread_pause(self->thread, self->poll_ms))
        for (size_t i = 0; i < self->sources.count; i++)
            refresh(self, &self->sources.items[i]);
}

/* Findings and verdicts are recorded under a feed's name, so it must tell the feed from others. */
static status_t check_feed_name(const lists_t *self, slice_t name, problem_t *problem) {
    if (!name.len || name.len > FEED_NAME_MAX_BYTES || !slice_is_utf8(name) ||
        text_has_control(name))
        return problem_set(problem, ST_BAD_REQUEST,
                           "its file name names the feed, and must be text of 1 to %d bytes",
                           FEED_NAME_MAX_BYTES);
    bool is_taken = slice_is(name, FLAGS[KIND_DENY]) || slice_is(name, FLAGS[KIND_ALLOW]) ||
                    slice_is(name, FEED_REPORTS) || slice_is(name, FEED_SAFE_BROWSING) ||
                    slice_is(name, FEED_REVOKED_HOSTS);
    for (size_t i = 0; i < self->sources.count; i++)
        is_taken |= slice_equal(name, self->sources.items[i].name);
    if (is_taken)
        return problem_set(problem, ST_BAD_REQUEST,
                           "another list is named \"%.*s\" already. Rename the file",
                           SLICE_ARG(name));
    return ST_OK;
}

static status_t describe_feed(lists_t *self, source_t *source, problem_t *problem) {
    char *equals = strrchr(source->file.path, '=');
    if (equals && !equals[1 + strspn(equals + 1, "0123456789.-")]) {
        if (!slice_to_u64(slice_of(equals + 1), &source->score) || !source->score ||
            source->score > SCORE_MAX)
            return problem_set(problem, ST_BAD_REQUEST,
                               "the score must be a whole number from 1 to %d", SCORE_MAX);
        *equals = '\0';
    }
    source->name = slice_of(basename(source->file.path));
    return check_feed_name(self, source->name, problem);
}

static status_t add_source(lists_t *self, kind_t kind, const char *setting, problem_t *problem) {
    source_t source = {
        .kind = kind,
        .name = slice_of(FLAGS[kind]),
        .score = SCORE_MAX,
        .file = {arena_string(&self->arena, slice_of(setting)), .is_own = kind != KIND_FEED},
    };
    if (kind == KIND_FEED)
        TRY(describe_feed(self, &source, problem));
    source.seen_stamp = source.tried_stamp = list_file_stamp(source.file.path);
    list_content_t content;
    TRY(list_file_read(&source.file, NULL, &content, problem));
    use_entries(self, &source, &content);

    size_t at = self->sources.count;
    LIST_ADD(&self->arena, self->sources) = source;
    for (; at && self->sources.items[at - 1].score < source.score; at--)
        self->sources.items[at] = self->sources.items[at - 1];
    self->sources.items[at] = source;
    return ST_OK;
}

static status_t add_sources(lists_t *self, const settings_t *settings, problem_t *problem) {
    if (self->allow_only && !settings->allow_list.count)
        return problem_set(problem, ST_BAD_REQUEST,
                           "--allow-only on would refuse every link. Give an --allow-list too.");
    const setting_texts_t *given[] = {&settings->deny_list, &settings->allow_list, &settings->feed};
    for (kind_t kind = 0; kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < given[kind]->count; i++)
            if (add_source(self, kind, given[kind]->items[i], problem) != ST_OK)
                return problem_set(problem, ST_BAD_REQUEST, "--%s %s cannot be used: %s.",
                                   FLAGS[kind], given[kind]->items[i], problem->detail);
    return ST_OK;
}

lists_t *lists_start(const settings_t *settings, int64_t poll_ms, metrics_t *metrics,
                     problem_t *problem) {
    lists_t *self = memory_new(sizeof *self);
    self->metrics = metrics;
    self->poll_ms = poll_ms;
    self->allow_only = strcmp(settings->allow_only, "on") == 0;
    /* With the default kind of lock, overlapping readers could keep a reload waiting for ever. */
    self->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    if (add_sources(self, settings, problem) != ST_OK) {
        lists_stop(&self);
        return NULL;
    }
    update_digest_and_metrics(self);
    if (!lists_are_empty(self))
        thread_start(&self->thread, "sw-lists", watch, self);
    return self;
}

void lists_stop(lists_t **self_p) {
    lists_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    for (size_t i = 0; i < self->sources.count; i++)
        entry_set_destroy(&self->sources.items[i].entries);
    pthread_rwlock_destroy(&self->lock);
    arena_free(&self->arena);
    free(self);
    *self_p = NULL;
}

bool lists_are_empty(const lists_t *self) {
    return !self->sources.count;
}

uint64_t lists_digest(const lists_t *self) {
    return self->digest;
}

static bool covers_any(const source_t *source, arena_t *arena, location_list_t locations) {
    for (size_t i = 0; i < locations.count; i++)
        if (entry_set_covers(source->entries, arena, &locations.items[i]))
            return true;
    return false;
}

static bool is_listed(const lists_t *self, kind_t kind, arena_t *arena, location_list_t locations) {
    for (size_t i = 0; i < self->sources.count; i++)
        if (self->sources.items[i].kind == kind &&
            covers_any(&self->sources.items[i], arena, locations))
            return true;
    return false;
}

/* One recipient of a mailto URL is enough to deny it, but all must be allowed. */
static bool is_allowed(const lists_t *self, arena_t *arena, location_list_t locations) {
    for (size_t i = 0; i < locations.count; i++)
        if (!is_listed(self, KIND_ALLOW, arena, (location_list_t){&locations.items[i], 1}))
            return false;
    return locations.count > 0;
}

bool lists_allow(lists_t *self, arena_t *arena, slice_t url) {
    if (lists_are_empty(self))
        return false;
    location_list_t locations = locations_of_url(arena, url);
    pthread_rwlock_rdlock(&self->lock);
    bool allowed =
        is_allowed(self, arena, locations) && !is_listed(self, KIND_DENY, arena, locations);
    pthread_rwlock_unlock(&self->lock);
    return allowed;
}

listed_list_t lists_match(lists_t *self, arena_t *arena, slice_t url) {
    listed_list_t found = {0};
    if (lists_are_empty(self))
        return found;
    location_list_t locations = locations_of_url(arena, url);
    pthread_rwlock_rdlock(&self->lock);
    bool denied = is_listed(self, KIND_DENY, arena, locations);
    bool allowed = is_allowed(self, arena, locations);
    if (denied)
        LIST_ADD(arena, found) =
            (listed_t){arena_copy(arena, slice_of(FLAGS[KIND_DENY])), SCORE_MAX};
    if (self->allow_only && !allowed)
        LIST_ADD(arena, found) =
            (listed_t){arena_copy(arena, slice_of(FLAGS[KIND_ALLOW])), SCORE_MAX};
    for (size_t i = 0; (denied || !allowed) && i < self->sources.count; i++) {
        const source_t *source = &self->sources.items[i];
        if (source->kind == KIND_FEED && covers_any(source, arena, locations))
            LIST_ADD(arena, found) = (listed_t){arena_copy(arena, source->name), source->score};
    }
    pthread_rwlock_unlock(&self->lock);
    return found;
}
