#include "proto/base/thread.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"

struct thread {
    pthread_t thread;
    const char *name;
    void (*run)(void *context);
    thread_step_fn *step; /* instead of `run` */
    void *context;
    mailbox_t *mailbox;
    atomic_bool stopping;
    atomic_bool has_work;
    atomic_bool wants_work;
};

static void *thread_main(void *argument) {
    thread_t *self = argument;
    pthread_setname_np(pthread_self(), self->name);
    arena_t arena = {0};
    if (self->run)
        self->run(self->context);
    else
        while (thread_pause(self, self->step(self->context, &arena)))
            arena_reset(&arena);
    arena_free(&arena);
    return NULL;
}

static void start(thread_t **self_p, const thread_t *wanted) {
    thread_t *self = memory_new(sizeof *self);
    *self = *wanted;
    self->mailbox = mailbox_new();
    *self_p = self;
    int error = pthread_create(&self->thread, NULL, thread_main, self);
    INVARIANT(error == 0);
}

void thread_start(thread_t **self_p, const char *name, void (*run)(void *context), void *context) {
    start(self_p, &(thread_t){.name = name, .run = run, .context = context});
}

void thread_repeat(thread_t **self_p, const char *name, thread_step_fn *step, void *context) {
    start(self_p, &(thread_t){.name = name, .step = step, .context = context});
}

void thread_ask_to_stop(thread_t *self) {
    if (!self)
        return;
    self->stopping = true;
    mailbox_wake(self->mailbox);
}

void thread_stop(thread_t **self_p) {
    thread_t *self = *self_p;
    if (!self)
        return;
    thread_ask_to_stop(self);
    pthread_join(self->thread, NULL);
    mailbox_destroy(&self->mailbox);
    free(self);
    *self_p = NULL;
}

bool thread_should_stop(const thread_t *self) {
    return self->stopping;
}

bool thread_pause(thread_t *self, int64_t duration_ms) {
    queue_t none = {0};
    if (!self->stopping && mailbox_wait(self->mailbox, duration_ms))
        mailbox_take(self->mailbox, &none);
    return !self->stopping;
}

void thread_wake(thread_t *self) {
    mailbox_wake(self->mailbox);
}

bool thread_pause_until_needed(thread_t *self, int64_t duration_ms) {
    thread_pause(self, duration_ms);
    self->wants_work = true;
    while (!self->has_work && thread_pause(self, HOUR_MS))
        continue;
    self->wants_work = false;
    self->has_work = false;
    return !self->stopping;
}

void thread_note_work(thread_t *self) {
    if (!self->has_work && !atomic_exchange(&self->has_work, true) && self->wants_work)
        thread_wake(self);
}

mailbox_t *thread_mailbox(thread_t *self) {
    return self->mailbox;
}

size_t thread_core_count(void) {
    cpu_set_t cores;
    /* That fails only where there are more than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : CPU_SETSIZE;
}

unsigned thread_number(void) {
    static atomic_uint threads;
    static _Thread_local unsigned number;
    if (!number)
        number = ++threads;
    return number;
}
