/* Fibers let an event loop run ordinary code that waits. Each has its own stack. When one waits for
 * an actor, a condition or a time, the thread goes back to its loop, which resumes the fiber later.
 *
 * A fiber stays on its thread. It must not wait while it holds a lock, and it must wait only
 * through client.h, condvar.h, clock_sleep_ms or this file. */
#ifndef PROTO_BASE_FIBER_H
#define PROTO_BASE_FIBER_H

#include "proto/base/mailbox.h"

#define FIBER_FOREVER INT64_MAX

typedef struct fibers fibers_t;
typedef struct fiber fiber_t;

/* For the loop, which calls these from its thread's own stack. */
fibers_t *fibers_new(void);
/* No fiber may be waiting. */
void fibers_destroy(fibers_t **self_p);
/* Returns when `run` has ended or first waits. False when there is no memory for a stack. Stacks
 * are kept for reuse, so the caller bounds how many fibers wait at once. */
bool fibers_start(fibers_t *self, void (*run)(void *context), void *context);
/* Readable when there are wakeups to take. */
int fibers_descriptor(fibers_t *self);
void fibers_take_wakeups(fibers_t *self);
/* Call this before the loop sleeps. It resumes the fibers whose time is up, and posts the items of
 * fiber_post_later. Returns when the next fiber is due, on the steady clock. */
int64_t fibers_end_round(fibers_t *self);
/* Resumes a fiber that is waiting in fiber_suspend. */
void fiber_resume(fiber_t *self);

/* NULL outside a fiber. The rest is only for inside one. */
fiber_t *fiber_current(void);
/* Waits until it is resumed, or until that time on the steady clock. */
void fiber_suspend(int64_t until_ms);
/* Waits while a new thread does what would hold the loop up. False when none can be started. */
bool fiber_run_on_thread(void (*run)(void *context), void *context);
/* Posts the items at the end of the round, together with those of other fibers. */
void fiber_post_later(mailbox_t *to, queue_t *items);

/* How another thread ends a fiber's wait: it posts this, once, to `mailbox`. */
typedef struct {
    queue_item_t item;
    mailbox_t *mailbox;
    fiber_t *fiber;
    bool has_arrived;
} wakeup_t;

wakeup_t fiber_wakeup(void);
/* False if the time came first. The wakeup must last until it has arrived, or cannot be posted. */
bool fiber_await(wakeup_t *wakeup, int64_t until_ms);

#endif
