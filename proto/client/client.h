/* Asking a deployment's actors. The client follows the directory's member list and slot map, finds
 * whom a request is for, and retries it safely. Any thread or fiber may use it. */
#ifndef PROTO_CLIENT_CLIENT_H
#define PROTO_CLIENT_CLIENT_H

#include "proto/base/thread.h"
#include "proto/client/network.h"
#include "proto/wire/messages.h"

typedef struct client client_t;

/* Follows the directory at that endpoint, which may be empty if the rosters will come from etcd. If
 * `deployment` is not 0, the records of any other deployment are ignored. */
client_t *client_start(network_t *network, const endpoint_t *directory, uint64_t deployment);
void client_stop(client_t **self_p);

/* One request and its outcome. */
typedef struct {
    message_type_t type;
    unsigned slot;           /* a shard's message goes to this slot's owner */
    uint64_t member;         /* unless this is set: then only this member is asked */
    const void *request;     /* NULL for an empty body */
    void *reply;             /* may be NULL; points into the caller's arena afterwards */
    uint64_t replica;        /* with `member`: ask this replica of its group, and not the primary */
    bool may_be_stale;       /* a follower may answer a LINK_RESOLVE while the primary cannot */
    bool may_linger;         /* an actor in this process may wait IDLE_LINGER_MS longer for news */
    bool has_short_timeout;  /* its timeout is too short to say anything of a primary's health */
    int64_t latest_start_ms; /* unless 0, the Unix time after which a write must not be begun */

    position_t position;    /* of the actor that answered */
    uint64_t program;       /* its program_version; 0 if none answered */
    problem_t problem;      /* with its status ST_OK on success */
    bool maybe_applied;     /* a write failed, but may have been carried out all the same */
    bool is_stale;          /* a follower or a fenced shard answered, so do not cache it */
    uint64_t elsewhere;     /* one more than the region that it was passed on to, if it was */
    int64_t returned_at_ms; /* when that region answered, on the steady clock */
} exchange_t;

typedef struct {
    exchange_t *items;
    size_t count;
} exchange_list_t;

#define EXCHANGE(name, request_p, reply_p)                                                         \
    ((exchange_t){.type = MSG_##name,                                                              \
                  .request = (const name##_request_t *){request_p},                                \
                  .reply = (name##_reply_t *){reply_p}})

/* Sends all at once and waits for all, at most `timeout_ms`. An actor that is known to be down
 * gives ST_UNAVAILABLE at once, and one that rejects our secret ST_WRONG_SECRET. A group of
 * replicas is asked again and again while it may be failing over. What another region decides is
 * passed on to it, unless the request names a member. */
void client_ask_all(client_t *self, arena_t *arena, exchange_t *exchanges, size_t count,
                    int64_t timeout_ms);

/* The same, but it passes nothing on. */
void client_ask_here(client_t *self, arena_t *arena, exchange_t *exchanges, size_t count,
                     int64_t timeout_ms);
/* Copies the first problem among them, if there is one, unless `problem` is NULL. */
status_t exchanges_first_failure(const exchange_t *exchanges, size_t count, problem_t *problem);

/* Sends one request. Its problem is copied to `problem` unless that is NULL. */
status_t client_ask(client_t *self, arena_t *arena, exchange_t *exchange, int64_t timeout_ms,
                    problem_t *problem);

/* One version of the cluster record, which many threads read and nobody changes. */
typedef struct {
    cluster_t cluster; /* points into `encoded` */
    slice_t encoded;
    arena_t arena;
    _Atomic size_t holders;
} shared_cluster_t;

/* The version of the last known cluster record; 0 before the first. Takes no lock. */
uint64_t client_cluster_version(const client_t *self);
/* The oldest program that its deployment admits. Takes no lock. */
uint64_t client_minimum_program(const client_t *self);
/* Takes a record that another process passes on, if it is a newer one of the same deployment. */
void client_offer_cluster(client_t *self, const cluster_t *cluster);
/* A copy of that record; empty before the first. */
cluster_t client_cluster(client_t *self, arena_t *arena);
/* The same without the cost of a copy. The caller releases it, which is harmless on NULL. */
shared_cluster_t *client_hold_cluster(client_t *self);
void shared_cluster_release(shared_cluster_t **self_p);
/* Returns once the version differs from this one, or the time is up. */
void client_await_cluster(client_t *self, uint64_t version, int64_t timeout_ms);
/* The same without a timeout, called on `thread`. Returns false when that thread should stop. */
bool client_pause_until_change(client_t *self, uint64_t version, thread_t *thread);
/* Whether a cluster record has arrived. It waits only if the client has just started. */
bool client_await_first_cluster(client_t *self, int64_t timeout_ms);

/* From then on, requests for that member go to its group's primary. */
void client_take_roster(client_t *self, const roster_t *roster);
roster_list_t client_rosters(client_t *self, arena_t *arena);
/* Whether a roster may have changed since this was last asked. */
bool client_wants_rosters(client_t *self);

/* Which region decides what, according to the cluster record. Takes no lock. */
region_ownership_t client_region_ownership(const client_t *self);
bool client_knows_regions(client_t *self);
/* The client for a region, which lasts as long as this one, and may not have heard from it yet.
 * NULL unless that is this deployment, or is listed and not gone. */
client_t *client_of_region(client_t *self, uint64_t number);
/* Starts the clients of all regions, so that no request has to wait for them to connect. */
void client_connect_to_regions(client_t *self);

#endif
