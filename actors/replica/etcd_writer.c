#include "actors/replica/etcd_writer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/log.h"
#include "proto/base/thread.h"
#include "proto/client/etcd/rosters.h"

enum { READS = 3 }; /* in --failover-ms */

struct etcd_writer {
    const settings_t *settings;
    role_t role;
    const char *group;
    etcd_t *etcd;
    thread_t *thread;
    mailbox_t *signal;
    atomic_bool sees_etcd;

    pthread_mutex_t lock;
    roster_t known; /* its epoch and version only */
    buffer_t wanted, news;
};

static status_t sync_with_etcd(etcd_writer_t *self, arena_t *arena, problem_t *problem) {
    roster_t roster;
    pthread_mutex_lock(&self->lock);
    roster_t known = self->known;
    slice_t wanted = arena_copy(arena, buffer_slice(&self->wanted));
    self->wanted.len = 0;
    pthread_mutex_unlock(&self->lock);
    if (!wanted.len || !DECODE(arena, roster, wanted, &roster) ||
        rosters_swap(self->etcd, arena, &known, &roster, problem) != ST_OK)
        TRY(rosters_get(self->etcd, arena, self->role, slice_of(self->group), &roster, problem));
    pthread_mutex_lock(&self->lock);
    self->news.len = 0;
    codec_write(&self->news, &roster_type, &roster);
    mailbox_wake(self->signal);
    pthread_mutex_unlock(&self->lock);
    return ST_OK;
}

static int64_t step(void *context, arena_t *arena) {
    etcd_writer_t *self = context;
    problem_t problem;
    status_t status = sync_with_etcd(self, arena, &problem);
    self->sees_etcd = status == ST_OK;
    if (status != ST_OK)
        log_rarely(
            LEVEL_WARNING, role_name(self->role), "there can be no failover: %s%s", problem.detail,
            status == ST_NOT_FOUND ? ". If etcd has lost its data, see --recover-epoch" : "");
    return self->settings->failover_ms / READS;
}

etcd_writer_t *etcd_writer_start(const settings_t *settings, role_t role, const char *group) {
    etcd_writer_t *self = memory_new(sizeof *self);
    *self = (etcd_writer_t){settings,
                            role,
                            group,
                            etcd_new(settings),
                            .signal = mailbox_new(),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    thread_repeat(&self->thread, "sw-etcd-write", step, self);
    return self;
}

void etcd_writer_stop(etcd_writer_t **self_p) {
    etcd_writer_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->thread);
    etcd_destroy(&self->etcd);
    mailbox_destroy(&self->signal);
    buffer_free(&self->wanted);
    buffer_free(&self->news);
    free(self);
    *self_p = NULL;
}

void etcd_writer_propose(etcd_writer_t *self, const roster_t *known, const roster_t *wanted) {
    pthread_mutex_lock(&self->lock);
    self->known = (roster_t){.epoch = known->epoch, .version = known->version};
    self->wanted.len = 0;
    codec_write(&self->wanted, &roster_type, wanted);
    pthread_mutex_unlock(&self->lock);
    thread_wake(self->thread);
}

int etcd_writer_descriptor(const etcd_writer_t *self) {
    return mailbox_descriptor(self->signal);
}

bool etcd_writer_take_news(etcd_writer_t *self, arena_t *arena, roster_t *roster) {
    pthread_mutex_lock(&self->lock);
    slice_t news = self->news.len ? arena_copy(arena, buffer_slice(&self->news)) : SLICE("");
    if (news.len)
        mailbox_take(self->signal, &(queue_t){0});
    self->news.len = 0;
    pthread_mutex_unlock(&self->lock);
    return news.len && DECODE(arena, roster, news, roster);
}

bool etcd_writer_sees_etcd(const etcd_writer_t *self) {
    return self->sees_etcd;
}
