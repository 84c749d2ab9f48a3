#include "gateway/http/reserve.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>

#include "proto/base/memory.h"

/* On the stack of the worker that rests. */
typedef struct resting {
    struct resting *below;
    sem_t called;
} resting_t;

struct reserve {
    pthread_mutex_t mutex;
    /* Workers that wait in civetweb for a connection, or are on their way there. */
    size_t on_call;
    size_t most_on_call;
    resting_t *top; /* the last to rest is called first, while its memory is warm */
};

reserve_t *reserve_new(size_t most_on_call) {
    reserve_t *self = memory_new(sizeof *self);
    pthread_mutex_init(&self->mutex, NULL);
    self->most_on_call = most_on_call;
    return self;
}

void reserve_destroy(reserve_t **self_p) {
    reserve_t *self = *self_p;
    if (!self)
        return;
    pthread_mutex_destroy(&self->mutex);
    free(self);
    *self_p = NULL;
}

void reserve_rest(reserve_t *self) {
    resting_t own;
    sem_init(&own.called, 0, 0);
    pthread_mutex_lock(&self->mutex);
    if (self->on_call < self->most_on_call) {
        self->on_call++;
        sem_post(&own.called);
    } else {
        own.below = self->top;
        self->top = &own;
    }
    pthread_mutex_unlock(&self->mutex);
    while (sem_wait(&own.called) != 0)
        continue;
    sem_destroy(&own.called);
}

static resting_t *take_top(reserve_t *self) {
    resting_t *top = self->top;
    self->top = top->below;
    self->on_call++;
    return top;
}

void reserve_note_busy(reserve_t *self) {
    pthread_mutex_lock(&self->mutex);
    resting_t *relief = --self->on_call == 0 && self->top ? take_top(self) : NULL;
    pthread_mutex_unlock(&self->mutex);
    if (relief)
        sem_post(&relief->called);
}

void reserve_disband(reserve_t *self) {
    pthread_mutex_lock(&self->mutex);
    self->most_on_call = SIZE_MAX;
    while (self->top)
        sem_post(&take_top(self)->called);
    pthread_mutex_unlock(&self->mutex);
}
