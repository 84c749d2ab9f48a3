#include "proto/base/mailbox.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/memory.h"

struct mailbox {
    pthread_mutex_t mutex;
    queue_t items;
    atomic_int signal;    /* -1 while no descriptor could be had */
    atomic_bool is_woken; /* stands in for it until then */
    atomic_uint posters;
};

void queue_push(queue_t *self, void *item) {
    queue_t one = {item, item};
    one.last->next = NULL;
    queue_append(self, &one);
}

void *queue_pop(queue_t *self) {
    queue_item_t *item = self->first;
    if (item)
        self->first = item->next;
    return item;
}

void queue_append(queue_t *self, queue_t *more) {
    if (!more->first)
        return;
    if (self->first)
        self->last->next = more->first;
    else
        self->first = more->first;
    self->last = more->last;
    *more = (queue_t){0};
}

mailbox_t *mailbox_new(void) {
    mailbox_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->mutex, NULL);
    self->signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return self;
}

void mailbox_destroy(mailbox_t **self_p) {
    mailbox_t *self = *self_p;
    if (!self)
        return;
    /* The reader may have taken the last item while its sender is still about to signal. */
    while (self->posters)
        sched_yield();
    if (self->signal >= 0)
        close(self->signal);
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

void mailbox_post(mailbox_t *self, queue_t *items) {
    if (!items->first)
        return;
    self->posters++;
    pthread_mutex_lock(&self->mutex);
    bool was_empty = !self->items.first;
    queue_append(&self->items, items);
    pthread_mutex_unlock(&self->mutex);
    if (was_empty)
        mailbox_wake(self);
    self->posters--;
}

void mailbox_post_one(mailbox_t *self, void *item) {
    queue_t one = {0};
    queue_push(&one, item);
    mailbox_post(self, &one);
}

void outbox_add(outbox_t *self, mailbox_t *to, queue_t *items) {
    if (self->to != to)
        outbox_post(self);
    self->to = to;
    queue_append(&self->items, items);
}

void outbox_post(outbox_t *self) {
    mailbox_post(self->to, &self->items);
}

void mailbox_wake(mailbox_t *self) {
    int signal = self->signal;
    if (signal >= 0)
        eventfd_write(signal, 1);
    else
        self->is_woken = true;
}

int mailbox_try_descriptor(mailbox_t *self) {
    /* It starts out readable, because a wake may have come while there was no descriptor. */
    if (self->signal < 0)
        self->signal = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
    return self->signal;
}

int mailbox_descriptor(mailbox_t *self) {
    while (mailbox_try_descriptor(self) < 0) {
        descriptors_log_exhausted();
        clock_sleep_ms(MAILBOX_CHECK_MS);
    }
    return self->signal;
}

bool mailbox_wait(mailbox_t *self, int64_t timeout_ms) {
    while (mailbox_try_descriptor(self) < 0) {
        if (self->is_woken || timeout_ms <= 0)
            return self->is_woken;
        descriptors_log_exhausted();
        clock_sleep_ms(MAILBOX_CHECK_MS);
        timeout_ms -= MAILBOX_CHECK_MS;
    }
    struct pollfd item = {.fd = self->signal, .events = POLLIN};
    return poll(&item, 1, timeout_ms > 0 ? (int)timeout_ms : 0) > 0;
}

void mailbox_take(mailbox_t *self, queue_t *into) {
    /* Clear the signal first: an item posted in between then only causes an extra wake. */
    eventfd_t ignored;
    if (self->signal >= 0)
        eventfd_read(self->signal, &ignored);
    else
        self->is_woken = false;
    pthread_mutex_lock(&self->mutex);
    queue_append(into, &self->items);
    pthread_mutex_unlock(&self->mutex);
}
