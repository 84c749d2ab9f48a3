/* The fortified longjmp mistakes a jump to another stack for an attack, and aborts. */
#undef _FORTIFY_SOURCE

#include "proto/base/fiber.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <ucontext.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"

#ifdef SHORTWIRE_ASAN
#include <sanitizer/common_interface_defs.h>
#endif
#ifdef SHORTWIRE_TSAN
#include <sanitizer/tsan_interface.h>
#endif

/* Only the pages that are used take memory. */
enum { STACK_BYTES = 256 * 1024 };

/* A place where execution can stop and go on. */
typedef struct {
    /* swapcontext would make a system call at each switch, so ucontext only enters a new stack. */
    sigjmp_buf registers;
    ucontext_t entry;
    bool has_stopped;
    const void *stack;
    size_t stack_bytes;
    void *sanitizer_handle;
} context_t;

struct fiber {
    fibers_t *all;
    context_t context;
    void (*run)(void *context);
    void *argument;
    int64_t due_ms;
    TAILQ_ENTRY(fiber) in_list; /* of the spare ones, or of those that wait for a time */
};

TAILQ_HEAD(fiber_list, fiber);

struct fibers {
    context_t loop;
    mailbox_t *mailbox;
    outbox_t outbox;
    struct fiber_list spare;
    struct fiber_list timed; /* the earliest first */
};

static _Thread_local fiber_t *current;

/* The sanitizers must be told which stack is in use, or they report false errors. */
static void announce_arrival(void *saved, context_t *from) {
#ifdef SHORTWIRE_ASAN
    __sanitizer_finish_switch_fiber(saved, &from->stack, &from->stack_bytes);
#endif
    (void)saved, (void)from;
}

static void jump(context_t *from, context_t *to) {
    from->has_stopped = true;
#ifdef SHORTWIRE_ASAN
    __sanitizer_start_switch_fiber(&from->sanitizer_handle, to->stack, to->stack_bytes);
#endif
#ifdef SHORTWIRE_TSAN
    from->sanitizer_handle = __tsan_get_current_fiber();
    to->sanitizer_handle = to->sanitizer_handle ? to->sanitizer_handle : __tsan_create_fiber(0);
    __tsan_switch_to_fiber(to->sanitizer_handle, 0);
#endif
    if (to->has_stopped)
        siglongjmp(to->registers, 1);
    setcontext(&to->entry);
}

static void switch_between(context_t *from, context_t *to) {
    if (!sigsetjmp(from->registers, 0))
        jump(from, to);
    announce_arrival(from->sanitizer_handle, to);
}

static void run_for_ever(void) {
    fiber_t *self = current;
    announce_arrival(NULL, &self->all->loop);
    for (;;) {
        self->run(self->argument);
        TAILQ_INSERT_HEAD(&self->all->spare, self, in_list);
        switch_between(&self->context, &self->all->loop);
    }
}

static fiber_t *fiber_new(fibers_t *all) {
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    /* A guard page makes a stack overflow stop the process instead of damaging other memory. */
    if (mprotect(stack, (size_t)getpagesize(), PROT_NONE) != 0) {
        munmap(stack, STACK_BYTES);
        return NULL;
    }
    fiber_t *self = memory_new(sizeof *self);
    self->all = all;
    self->due_ms = FIBER_FOREVER;
    self->context.stack = stack;
    self->context.stack_bytes = STACK_BYTES;
    getcontext(&self->context.entry);
    self->context.entry.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&self->context.entry, run_for_ever, 0);
    return self;
}

fibers_t *fibers_new(void) {
    fibers_t *self = memory_new(sizeof *self);
    self->mailbox = mailbox_new();
    TAILQ_INIT(&self->spare);
    TAILQ_INIT(&self->timed);
    return self;
}

void fibers_destroy(fibers_t **self_p) {
    fibers_t *self = *self_p;
    if (!self)
        return;
    for (fiber_t *fiber = TAILQ_FIRST(&self->spare), *next; fiber; fiber = next) {
        next = TAILQ_NEXT(fiber, in_list);
#ifdef SHORTWIRE_TSAN
        __tsan_destroy_fiber(fiber->context.sanitizer_handle);
#endif
        munmap((void *)fiber->context.stack, STACK_BYTES);
        free(fiber);
    }
    mailbox_destroy(&self->mailbox);
    free(self);
    *self_p = NULL;
}

void fiber_resume(fiber_t *self) {
    INVARIANT(!current);
    if (self->due_ms != FIBER_FOREVER)
        TAILQ_REMOVE(&self->all->timed, self, in_list);
    self->due_ms = FIBER_FOREVER;
    current = self;
    switch_between(&self->all->loop, &self->context);
    current = NULL;
}

bool fibers_start(fibers_t *self, void (*run)(void *context), void *context) {
    fiber_t *fiber = TAILQ_FIRST(&self->spare);
    if (fiber)
        TAILQ_REMOVE(&self->spare, fiber, in_list);
    else if (!(fiber = fiber_new(self)))
        return false;
    fiber->run = run;
    fiber->argument = context;
    fiber_resume(fiber);
    return true;
}

int fibers_descriptor(fibers_t *self) {
    return mailbox_descriptor(self->mailbox);
}

void fibers_take_wakeups(fibers_t *self) {
    queue_t wakeups = {0};
    mailbox_take(self->mailbox, &wakeups);
    for (wakeup_t *wakeup; (wakeup = queue_pop(&wakeups));) {
        wakeup->has_arrived = true;
        fiber_resume(wakeup->fiber);
    }
}

int64_t fibers_end_round(fibers_t *self) {
    int64_t now_ms = TAILQ_EMPTY(&self->timed) ? 0 : clock_steady_ms();
    fiber_t *first;
    while ((first = TAILQ_FIRST(&self->timed)) && first->due_ms <= now_ms)
        fiber_resume(first);
    outbox_post(&self->outbox);
    return first ? first->due_ms : FIBER_FOREVER;
}

fiber_t *fiber_current(void) {
    return current;
}

static void add_to_timed(fiber_t *self) {
    struct fiber_list *timed = &self->all->timed;
    fiber_t *earlier = TAILQ_LAST(timed, fiber_list);
    while (earlier && earlier->due_ms > self->due_ms)
        earlier = TAILQ_PREV(earlier, fiber_list, in_list);
    if (earlier)
        TAILQ_INSERT_AFTER(timed, earlier, self, in_list);
    else
        TAILQ_INSERT_HEAD(timed, self, in_list);
}

void fiber_suspend(int64_t until_ms) {
    fiber_t *self = current;
    self->due_ms = until_ms;
    if (until_ms != FIBER_FOREVER)
        add_to_timed(self);
    /* Log lines name the request that their thread is serving, which is about to be another. */
    log_request_t request = log_swap_request((log_request_t){0});
    switch_between(&self->context, &self->all->loop);
    log_swap_request(request);
}

void fiber_post_later(mailbox_t *to, queue_t *items) {
    outbox_add(&current->all->outbox, to, items);
}

wakeup_t fiber_wakeup(void) {
    return (wakeup_t){.mailbox = current->all->mailbox, .fiber = current};
}

bool fiber_await(wakeup_t *wakeup, int64_t until_ms) {
    while (!wakeup->has_arrived && (until_ms == FIBER_FOREVER || clock_steady_ms() < until_ms))
        fiber_suspend(until_ms);
    return wakeup->has_arrived;
}

typedef struct {
    void (*run)(void *context);
    void *context;
    wakeup_t done;
} task_t;

static void *run_task(void *argument) {
    task_t *task = argument;
    task->run(task->context);
    mailbox_post_one(task->done.mailbox, &task->done);
    return NULL;
}

bool fiber_run_on_thread(void (*run)(void *context), void *context) {
    task_t task = {run, context, fiber_wakeup()};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_task, &task) != 0)
        return false;
    pthread_detach(thread);
    return fiber_await(&task.done, FIBER_FOREVER);
}
