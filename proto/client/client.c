#include "proto/client/client.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/log.h"
#include "proto/base/random.h"
#include "proto/base/thread.h"
#include "proto/client/forwarding.h"
#include "proto/client/groups.h"
#include "proto/client/io_thread.h"
#include "proto/client/moved.h"
#include "proto/client/resolver.h"
#include "proto/client/roster_poller.h"

enum {
    RETRY_PAUSE_MS = 20,
    WATCH_TIMEOUT_MS = 1500,
    WATCH_PAUSE_MS = 50,
    FIRST_ROUND_TRY_MS = 250,
    LATER_TRY_MS = 1000,
    MAX_CHILDREN = 64,
    FIRST_WORD_MS = 2000,
    GREETING_MS = 20,
    SHARE_EVERY_MS = 50,
};

/* On the stack of a worker that waits for the cluster record to change. */
typedef struct sleeper {
    LIST_ENTRY(sleeper) in_client;
    thread_t *thread;
} sleeper_t;

struct client {
    network_t *network;
    client_t *parent; /* of a client for another region */
    int64_t started_at_ms;
    size_t failures; /* these three are the watcher's */
    uint64_t greeted_version;
    int64_t greeted_at_ms;
    uint64_t deployment;
    io_thread_t *io_thread;
    groups_t *groups;
    roster_poller_t *roster_poller; /* NULL when the rosters come from etcd */
    thread_t *watcher;
    uint64_t id_prefix;
    _Atomic uint64_t id_counter;
    _Atomic uint64_t version;
    _Atomic uint64_t minimum_program;
    _Atomic int64_t share_at_ms;
    _Atomic uint32_t region_ownership;
    atomic_bool is_stopping;

    pthread_mutex_t mutex;
    condvar_t changed;
    LIST_HEAD(, sleeper) sleepers;
    shared_cluster_t *known;
    endpoint_t directory;
    client_t *children[MAX_CHILDREN]; /* one for each deployment that has been asked for */
};

/* An exchange while it is under way. */
typedef struct {
    delivery_t delivery;
    exchange_t *exchange;
    const message_t *message;
    wire_request_t envelope;
    course_t course;
    bool is_settled;
    bool was_moved;
} attempt_t;

static const char *whom(const attempt_t *attempt) {
    return attempt->message->role ? role_name(attempt->message->role) : "member";
}

/* False unless that member is a group. */
static bool locate_replica(client_t *self, attempt_t *attempt, uint64_t member) {
    endpoint_t *endpoint = &attempt->delivery.endpoint;
    if (member != attempt->course.member && member)
        attempt->course = (course_t){member, attempt->exchange->replica,
                                     .may_be_stale = attempt->exchange->may_be_stale};
    if (!groups_steer(self->groups, &attempt->course, endpoint))
        return false;
    attempt->envelope.member = attempt->course.member;
    if (network_is_here(self->network, endpoint, attempt->course.member))
        *endpoint = endpoint_of_member(attempt->course.member);
    return true;
}

/* These two need the mutex. */
static status_t locate_directory(client_t *self, attempt_t *attempt) {
    attempt->delivery.endpoint = self->directory;
    if (self->directory.text[0])
        return ST_OK;
    return problem_set(&attempt->exchange->problem, ST_UNAVAILABLE,
                       self->parent ? "its address is not known"
                                    : "no directory has been found in etcd yet");
}

static status_t locate_member(client_t *self, attempt_t *attempt) {
    const exchange_t *exchange = attempt->exchange;
    problem_t *problem = &attempt->exchange->problem;
    role_t role = attempt->message->role;
    const member_t *member =
        exchange->member     ? cluster_member(&self->known->cluster, exchange->member)
        : role == ROLE_SHARD ? cluster_slot_owner(&self->known->cluster, exchange->slot)
                             : cluster_member_in_role(&self->known->cluster, role);
    uint64_t id = member ? member->id : exchange->member;
    endpoint_t *endpoint = &attempt->delivery.endpoint;
    attempt->envelope.member = id;
    if (id && locate_replica(self, attempt, id))
        return ST_OK;
    if (network_has_member(self->network, id)) {
        *endpoint = endpoint_of_member(id);
        return ST_OK;
    }
    if (!member)
        return problem_set(problem, ST_UNAVAILABLE, "no %s for this request has joined yet",
                           whom(attempt));
    if (member->endpoint.len == 0)
        return locate_directory(self, attempt);
    if (endpoint_parse(member->endpoint, endpoint, problem) != ST_OK)
        return problem_set(problem, ST_UNAVAILABLE, "%s", problem->detail);
    if (endpoint_is_loopback(endpoint) && endpoint_is_tcp(&self->directory) &&
        !endpoint_is_loopback(&self->directory)) {
        log_rarely(LEVEL_ERROR, "network",
                   "the %s %016" PRIx64 " listens only on its own machine's loopback; restart it "
                   "with a --bind that this machine can reach",
                   role_name(member->role), id);
        return problem_set(problem, ST_UNAVAILABLE, "the %s cannot be reached from here",
                           whom(attempt));
    }
    return ST_OK;
}

/* With others to ask, a read does not wait long for any one. */
static int64_t end_of_try(const course_t *course, int64_t give_up_at_ms) {
    if (course->choices < 2)
        return give_up_at_ms;
    int64_t end_ms =
        clock_steady_ms() + (course->tries <= course->choices ? FIRST_ROUND_TRY_MS : LATER_TRY_MS);
    return end_ms < give_up_at_ms ? end_ms : give_up_at_ms;
}

static status_t address(client_t *self, attempt_t *attempt, arena_t *arena, int64_t give_up_at_ms) {
    bool is_for_directory =
        attempt->message->role == ROLE_DIRECTORY || attempt->exchange->type == MSG_GROUP_ROSTER;
    bool is_for_member = !is_for_directory || attempt->exchange->member;
    if (is_for_member || !locate_replica(self, attempt, 0)) {
        pthread_mutex_lock(&self->mutex);
        status_t status = (is_for_member ? locate_member : locate_directory)(self, attempt);
        pthread_mutex_unlock(&self->mutex);
        TRY(status);
    }
    attempt->delivery.give_up_at_ms = end_of_try(&attempt->course, give_up_at_ms);
    /* Asking again and again is what finds failures, and a lone actor here fails only with us. */
    attempt->envelope.may_linger = attempt->exchange->may_linger && !attempt->course.is_found &&
                                   !endpoint_is_tcp(&attempt->delivery.endpoint);
    if (attempt->envelope.may_linger)
        attempt->delivery.give_up_at_ms += IDLE_LINGER_MS;
    attempt->delivery.frame = ENCODE(arena, wire_request, &attempt->envelope);
    /* The peer would drop the connection, and everyone's requests with it. */
    if (attempt->delivery.frame.len > FRAME_MAX_BYTES)
        return problem_set(&attempt->exchange->problem, ST_TOO_LARGE,
                           "a message may have at most %d bytes", FRAME_MAX_BYTES);
    return ST_OK;
}

static void read_reply(attempt_t *attempt, arena_t *arena) {
    exchange_t *exchange = attempt->exchange;
    const wire_reply_t *reply = &attempt->delivery.reply;
    status_t status = status_from_wire(reply->status);
    exchange->position = reply->position;
    exchange->program = version_or_first(reply->program);
    exchange->is_stale = reply->is_stale;
    exchange->elsewhere = reply->elsewhere;
    exchange->problem.status = status;
    if (status != ST_OK) {
        problem_set(&exchange->problem, status, "%s",
                    reply->detail.len ? reply->detail.ptr : status_title(status));
        problem_blame(&exchange->problem, reply->field.ptr, status);
    } else if (exchange->reply &&
               !codec_decode(arena, attempt->message->reply, reply->body, exchange->reply)) {
        problem_set(&exchange->problem, ST_BAD_MESSAGE, "the reply to %s cannot be read",
                    attempt->message->name);
    }
}

/* Records the outcome, and says whether another try could improve on it. */
static bool conclude(attempt_t *attempt, arena_t *arena) {
    exchange_t *exchange = attempt->exchange;
    problem_t *problem = &exchange->problem;
    bool is_write = attempt->message->queue == QUEUE_WRITE;
    switch (attempt->delivery.outcome) {
    case DELIVERY_ANSWERED:
        read_reply(attempt, arena);
        if (status_http(problem->status) < 500)
            exchange->maybe_applied = false;
        else if (is_write && (problem->status == ST_STORAGE || attempt->delivery.reply.is_in_doubt))
            exchange->maybe_applied = true;
        /* Without its roster, the directory will soon say where a group's new primary is. */
        return attempt->delivery.reply.try_again ||
               (problem->status == ST_MOVED && !exchange->member &&
                attempt->message->role != ROLE_DIRECTORY);
    case DELIVERY_WRONG_SECRET:
        problem_set(problem, ST_WRONG_SECRET,
                    "the %s at %s rejects our key. Its --secret-file must have the same content as "
                    "ours, and the address must be a shortwire --bind",
                    whom(attempt), attempt->delivery.endpoint.text);
        return false;
    case DELIVERY_TIMED_OUT:
        exchange->maybe_applied = is_write;
        problem_set(problem, ST_TIMEOUT, "the %s did not answer in time; try again shortly",
                    whom(attempt));
        return false;
    case DELIVERY_LOST:
        exchange->maybe_applied = is_write;
        break;
    case DELIVERY_NOT_SENT:
        break;
    }
    problem_set(problem, ST_UNAVAILABLE, "the %s is down; try again shortly", whom(attempt));
    /* Under the same id, a repeat finds out what became of the first. */
    return exchange->maybe_applied;
}

/* The same for a group, where another replica may do better. */
static bool conclude_in_group(client_t *self, attempt_t *attempt, arena_t *arena) {
    const course_t *course = &attempt->course;
    const delivery_t *delivery = &attempt->delivery;
    bool may_improve = conclude(attempt, arena);
    if (delivery->outcome == DELIVERY_ANSWERED && delivery->reply.is_replica)
        roster_poller_alert(self->roster_poller);
    /* Any replica can give its roster and the state of its disk, so that says nothing of the
     * primary's health. */
    if (attempt->exchange->type == MSG_GROUP_ROSTER || attempt->exchange->type == MSG_DISK_STATUS ||
        (attempt->exchange->has_short_timeout && delivery->outcome == DELIVERY_TIMED_OUT))
        return false;
    if (!course->is_found || delivery->outcome == DELIVERY_WRONG_SECRET)
        return may_improve;
    bool has_failed = delivery->outcome != DELIVERY_ANSWERED || delivery->reply.try_again;
    bool has_hope = groups_report(self->groups, course, !has_failed && !delivery->reply.is_stale,
                                  clock_steady_ms());
    return has_failed ? has_hope || course->tries < course->choices : may_improve;
}

static void prepare(client_t *self, attempt_t *attempt, exchange_t *exchange, arena_t *arena,
                    int64_t timeout_ms) {
    char *id = arena_alloc(arena, REQUEST_ID_BYTES);
    big_endian_write(id, self->id_prefix, 8);
    big_endian_write(id + 8, ++self->id_counter, 8);
    exchange->maybe_applied = false;
    exchange->elsewhere = exchange->program = 0;
    attempt->exchange = exchange;
    attempt->message = message_of(exchange->type);
    attempt->delivery.id = slice_at(id, REQUEST_ID_BYTES);
    attempt->envelope = (wire_request_t){.version = client_minimum_program(self),
                                         .id = attempt->delivery.id,
                                         .type = exchange->type,
                                         .deadline_ms = clock_wall_ms() + timeout_ms,
                                         .may_be_stale = exchange->may_be_stale,
                                         .program = program_version};
    if (exchange->request)
        attempt->envelope.body = codec_encode(arena, attempt->message->request, exchange->request);
}

static bool may_try_again(const client_t *self, int64_t give_up_at_ms) {
    return !self->is_stopping && clock_steady_ms() + RETRY_PAUSE_MS < give_up_at_ms;
}

static bool is_moved(const attempt_t *attempt) {
    return !attempt->is_settled && attempt->exchange->problem.status == ST_MOVED &&
           attempt->message->role == ROLE_SHARD && !attempt->exchange->member;
}

/* The directory usually brings the news within a moment, so only a second refusal leads to sharing
 * records, and only one of the waiting requests does that at a time. */
static void handle_moved(client_t *self, arena_t *arena, attempt_t *attempt, bool is_alone,
                         int64_t give_up_at_ms) {
    exchange_t *exchange = attempt->exchange;
    if (is_alone && exchange->type == MSG_LINK_RESOLVE)
        attempt->is_settled = moved_resolve_fenced(self, arena, exchange, give_up_at_ms);
    int64_t due_ms = self->share_at_ms, now_ms = clock_steady_ms();
    if (!attempt->is_settled && attempt->was_moved && now_ms >= due_ms &&
        atomic_compare_exchange_strong(&self->share_at_ms, &due_ms, now_ms + SHARE_EVERY_MS))
        moved_share_cluster(self, arena, exchange->slot, give_up_at_ms);
    attempt->was_moved = true;
}

static void persist(client_t *self, arena_t *arena, attempt_t *attempts, size_t count,
                    int64_t give_up_at_ms) {
    for (;;) {
        uint64_t version = self->version;
        queue_t deliveries = {0};
        for (attempt_t *attempt = attempts; attempt < attempts + count; attempt++) {
            attempt->is_settled =
                attempt->is_settled || address(self, attempt, arena, give_up_at_ms) != ST_OK;
            if (!attempt->is_settled)
                queue_push(&deliveries, &attempt->delivery);
        }
        io_thread_deliver(self->io_thread, &deliveries, arena);
        bool all_settled = true, must_pause = false;
        for (attempt_t *attempt = attempts; attempt < attempts + count; attempt++) {
            attempt->is_settled = attempt->is_settled || !conclude_in_group(self, attempt, arena);
            if (is_moved(attempt))
                handle_moved(self, arena, attempt, count == 1, give_up_at_ms);
            all_settled &= attempt->is_settled;
            must_pause |= !attempt->is_settled && attempt->course.tries >= attempt->course.choices;
        }
        if (all_settled || !may_try_again(self, give_up_at_ms))
            return;
        if (must_pause)
            client_await_cluster(self, version, RETRY_PAUSE_MS);
    }
}

void client_ask_here(client_t *self, arena_t *arena, exchange_t *exchanges, size_t count,
                     int64_t timeout_ms) {
    int64_t give_up_at_ms = clock_steady_ms() + timeout_ms;
    attempt_t *attempts = ARENA_ARRAY(arena, attempt_t, count);
    for (size_t i = 0; i < count; i++)
        prepare(self, &attempts[i], &exchanges[i], arena, timeout_ms);
    persist(self, arena, attempts, count, give_up_at_ms);
}

void client_ask_all(client_t *self, arena_t *arena, exchange_t *exchanges, size_t count,
                    int64_t timeout_ms) {
    int64_t give_up_at_ms = clock_steady_ms() + timeout_ms;
    client_ask_here(self, arena, exchanges, count, timeout_ms);
    if (!self->parent)
        forward_all(self, arena, exchanges, count, give_up_at_ms);
}

status_t client_ask(client_t *self, arena_t *arena, exchange_t *exchange, int64_t timeout_ms,
                    problem_t *problem) {
    client_ask_all(self, arena, exchange, 1, timeout_ms);
    return exchanges_first_failure(exchange, 1, problem);
}

status_t exchanges_first_failure(const exchange_t *exchanges, size_t count, problem_t *problem) {
    for (size_t i = 0; i < count; i++) {
        if (exchanges[i].problem.status == ST_OK)
            continue;
        if (problem)
            *problem = exchanges[i].problem;
        return exchanges[i].problem.status;
    }
    return ST_OK;
}

/* Needs the mutex. */
static void take_cluster(client_t *self, const cluster_t *cluster) {
    if (!self->deployment)
        self->deployment = cluster->deployment;
    self->region_ownership = region_ownership_pack(cluster->region_ownership);
    shared_cluster_release(&self->known);
    self->known = shared_cluster_new(cluster);
    self->minimum_program = cluster->upgrade.minimum;
    self->version = cluster->version;
    condvar_broadcast(&self->changed);
    sleeper_t *sleeper;
    LIST_FOREACH (sleeper, &self->sleepers, in_client)
        thread_wake(sleeper->thread);
}

void client_offer_cluster(client_t *self, const cluster_t *cluster) {
    pthread_mutex_lock(&self->mutex);
    if (self->version && cluster->deployment == self->deployment &&
        cluster->version > self->version)
        take_cluster(self, cluster);
    pthread_mutex_unlock(&self->mutex);
}

static bool watch_once(client_t *self, arena_t *arena) {
    cluster_watch_t watch = {.version = self->version};
    cluster_t cluster = {0};
    exchange_t exchange = EXCHANGE(CLUSTER_WATCH, &watch, &cluster);
    exchange.may_linger = true;
    if (client_ask(self, arena, &exchange, WATCH_TIMEOUT_MS, NULL))
        return false;
    if (cluster.version && self->deployment && cluster.deployment != self->deployment) {
        log_rarely(LEVEL_ERROR, "network", "the directory at %s belongs to another deployment",
                   self->directory.text);
        return false;
    }
    if (!cluster.version)
        return true;
    pthread_mutex_lock(&self->mutex);
    /* A shard may have passed on a newer record while this one was on its way. */
    if (self->version == watch.version || cluster.version > self->version)
        take_cluster(self, &cluster);
    pthread_mutex_unlock(&self->mutex);
    return true;
}

/* Takes the next of its region's addresses after each failure. False once the region has none. */
static bool aim(client_t *self) {
    client_t *parent = self->parent;
    endpoint_t directory = {0};
    pthread_mutex_lock(&parent->mutex);
    for (size_t i = 0; i < parent->known->cluster.regions.count; i++) {
        const region_t *region = &parent->known->cluster.regions.items[i];
        text_list_t addresses = region_addresses(region);
        if (region->deployment == self->deployment && region_is_live(region) && addresses.count &&
            endpoint_parse(addresses.items[self->failures % addresses.count], &directory,
                           &(problem_t){0}) != ST_OK)
            directory = (endpoint_t){0};
    }
    pthread_mutex_unlock(&parent->mutex);
    pthread_mutex_lock(&self->mutex);
    self->directory = directory;
    pthread_mutex_unlock(&self->mutex);
    return directory.text[0];
}

/* Across an ocean, connecting takes as long as a visitor may wait, so that is done beforehand. The
 * answers do not matter. */
static void greet_shards(client_t *self, arena_t *arena) {
    if (self->greeted_version == self->version &&
        clock_steady_ms() - self->greeted_at_ms < MINUTE_MS)
        return;
    cluster_t cluster = client_cluster(self, arena);
    u64_list_t shards = cluster_slot_owners(&cluster, arena);
    exchange_t *pings = ARENA_ARRAY(arena, exchange_t, shards.count);
    for (size_t i = 0; i < shards.count; i++) {
        pings[i] = EXCHANGE(PING, NULL, NULL);
        pings[i].member = shards.items[i];
    }
    client_ask_here(self, arena, pings, shards.count, GREETING_MS);
    self->greeted_version = cluster.version;
    self->greeted_at_ms = clock_steady_ms();
}

static void run_watcher(void *context) {
    client_t *self = context;
    arena_t arena = {0};
    bool has_heard;
    do {
        arena_reset(&arena);
        has_heard = (!self->parent || aim(self)) && watch_once(self, &arena);
        self->failures += !has_heard;
        if (self->parent && self->version)
            greet_shards(self, &arena);
    } while (thread_pause(self->watcher, has_heard ? 0 : WATCH_PAUSE_MS));
    arena_free(&arena);
}

static client_t *start(network_t *network, const endpoint_t *directory, uint64_t deployment,
                       client_t *parent) {
    client_t *self = memory_new(sizeof *self);
    self->parent = parent;
    self->started_at_ms = clock_steady_ms();
    self->network = network;
    self->directory = *directory;
    self->deployment = deployment;
    self->id_prefix = random_id();
    pthread_mutex_init(&self->mutex, NULL);
    self->io_thread = io_thread_start(network);
    self->groups = groups_new();
    self->known = shared_cluster_new(&(cluster_t){0});
    if (directory->text[0] || parent)
        roster_poller_start(&self->roster_poller, self);
    thread_start(&self->watcher, "sw-cluster", run_watcher, self);
    return self;
}

client_t *client_start(network_t *network, const endpoint_t *directory, uint64_t deployment) {
    return start(network, directory, deployment, NULL);
}

static void ask_to_stop(client_t *self) {
    self->is_stopping = true;
    thread_ask_to_stop(self->watcher);
    io_thread_close(self->io_thread);
}

static void destroy(client_t *self) {
    thread_stop(&self->watcher);
    roster_poller_stop(&self->roster_poller);
    io_thread_stop(&self->io_thread);
    groups_destroy(&self->groups);
    pthread_mutex_destroy(&self->mutex);
    shared_cluster_release(&self->known);
    free(self);
}

void client_stop(client_t **self_p) {
    client_t *self = *self_p;
    if (!self)
        return;
    ask_to_stop(self);
    for (size_t i = 0; i < MAX_CHILDREN && self->children[i]; i++) {
        ask_to_stop(self->children[i]);
        destroy(self->children[i]);
    }
    destroy(self);
    *self_p = NULL;
}

uint64_t client_cluster_version(const client_t *self) {
    return self->version;
}

uint64_t client_minimum_program(const client_t *self) {
    return version_or_first(self->minimum_program);
}

shared_cluster_t *client_hold_cluster(client_t *self) {
    pthread_mutex_lock(&self->mutex);
    shared_cluster_t *known = shared_cluster_hold(self->known);
    pthread_mutex_unlock(&self->mutex);
    return known;
}

cluster_t client_cluster(client_t *self, arena_t *arena) {
    shared_cluster_t *known = client_hold_cluster(self);
    cluster_t cluster = shared_cluster_copy(known, arena);
    shared_cluster_release(&known);
    return cluster;
}

void client_await_cluster(client_t *self, uint64_t version, int64_t timeout_ms) {
    int64_t until_ms = clock_steady_ms() + timeout_ms;
    pthread_mutex_lock(&self->mutex);
    while (self->version == version && condvar_wait(&self->changed, &self->mutex, until_ms))
        continue;
    pthread_mutex_unlock(&self->mutex);
}

bool client_pause_until_change(client_t *self, uint64_t version, thread_t *thread) {
    sleeper_t sleeper = {.thread = thread};
    pthread_mutex_lock(&self->mutex);
    LIST_INSERT_HEAD(&self->sleepers, &sleeper, in_client);
    pthread_mutex_unlock(&self->mutex);
    while (self->version == version && thread_pause(thread, HOUR_MS))
        continue;
    pthread_mutex_lock(&self->mutex);
    LIST_REMOVE(&sleeper, in_client);
    pthread_mutex_unlock(&self->mutex);
    /* A wake that came late must not cut the worker's next pause short. */
    return thread_pause(thread, 0);
}

bool client_await_first_cluster(client_t *self, int64_t timeout_ms) {
    int64_t left_ms = self->started_at_ms + FIRST_WORD_MS - clock_steady_ms();
    if (!self->version && left_ms > 0)
        client_await_cluster(self, 0, left_ms < timeout_ms ? left_ms : timeout_ms);
    return self->version != 0;
}

void client_take_roster(client_t *self, const roster_t *roster) {
    endpoint_t deposed, endpoint;
    /* Any of them may be the next primary, and a failover should not wait for its first lookup. */
    for (size_t i = 0; i < roster->replicas.count; i++)
        if (endpoint_parse(roster->replicas.items[i].endpoint, &endpoint, &(problem_t){0}) == ST_OK)
            resolver_track(&endpoint, true, &(endpoint_t){0});
    if (groups_take(self->groups, roster, &deposed) &&
        !network_is_here(self->network, &deposed, roster->member))
        io_thread_recall(self->io_thread, &deposed);
}

roster_list_t client_rosters(client_t *self, arena_t *arena) {
    return groups_list(self->groups, arena);
}

bool client_wants_rosters(client_t *self) {
    return groups_want_news(self->groups);
}

region_ownership_t client_region_ownership(const client_t *self) {
    return region_ownership_unpack(self->region_ownership);
}

bool client_knows_regions(client_t *self) {
    pthread_mutex_lock(&self->mutex);
    bool knows = self->known->cluster.regions.count > 0;
    pthread_mutex_unlock(&self->mutex);
    return knows;
}

client_t *client_of_region(client_t *self, uint64_t number) {
    if (number == client_region_ownership(self).own)
        return self;
    client_t *found = NULL;
    pthread_mutex_lock(&self->mutex);
    const region_t *region = regions_find(self->known->cluster.regions, number);
    for (size_t i = 0; !found && region && region_is_live(region) && i < MAX_CHILDREN; i++) {
        if (!self->children[i])
            self->children[i] = start(self->network, &(endpoint_t){0}, region->deployment, self);
        if (self->children[i]->deployment == region->deployment)
            found = self->children[i];
    }
    pthread_mutex_unlock(&self->mutex);
    return found;
}

void client_connect_to_regions(client_t *self) {
    for (unsigned number = 0; number < REGION_COUNT; number++)
        client_of_region(self, number);
}
