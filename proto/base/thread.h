/* A background thread that can be asked to stop, and woken from its pauses. */
#ifndef PROTO_BASE_THREAD_H
#define PROTO_BASE_THREAD_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/base/arena.h"
#include "proto/base/mailbox.h"

typedef struct thread thread_t;

/* Sets *self_p before `run` starts. `name` shows in top and perf; at most 15 characters. */
void thread_start(thread_t **self_p, const char *name, void (*run)(void *context), void *context);
/* Does some work with an empty arena, and returns how many milliseconds to pause. */
typedef int64_t thread_step_fn(void *context, arena_t *arena);
/* Starts a thread that runs `step` at least once, and again after each thread_pause. */
void thread_repeat(thread_t **self_p, const char *name, thread_step_fn *step, void *context);
/* Asks without waiting, so that several threads can stop at once. Harmless on NULL. */
void thread_ask_to_stop(thread_t *self);
/* Asks, and waits for `run` to return. Harmless on NULL. */
void thread_stop(thread_t **self_p);

bool thread_should_stop(const thread_t *self);
/* Sleeps until the time is up or a wake comes. Returns false when it is time to stop. It discards
 * posted items, so it is only for threads that get none. */
bool thread_pause(thread_t *self, int64_t duration_ms);
void thread_wake(thread_t *self);
/* Pauses like thread_pause, and then sleeps until thread_note_work has been called. */
bool thread_pause_until_needed(thread_t *self, int64_t duration_ms);
/* Call this after queueing work. It makes a system call only if the thread is waiting for work. */
void thread_note_work(thread_t *self);
/* The thread's mailbox. A request to stop also wakes it. */
mailbox_t *thread_mailbox(thread_t *self);

/* How many cores the process may run on. */
size_t thread_core_count(void);

/* A small number that tells the calling thread from others, for spreading threads over stripes. */
unsigned thread_number(void);

#endif
