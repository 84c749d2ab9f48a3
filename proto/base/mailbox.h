/* Hands items from any number of threads to one, which can wait for them in poll(). Senders bound
 * how many they have outstanding. */
#ifndef PROTO_BASE_MAILBOX_H
#define PROTO_BASE_MAILBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever is posted. */
typedef struct queue_item {
    struct queue_item *next;
} queue_item_t;

/* First in, first out; for one thread. Zeroed is empty. */
typedef struct {
    queue_item_t *first;
    queue_item_t *last;
} queue_t;

void queue_push(queue_t *self, void *item);
/* NULL when empty. */
void *queue_pop(queue_t *self);
/* Moves all of `more` to the end. */
void queue_append(queue_t *self, queue_t *more);

typedef struct mailbox mailbox_t;

mailbox_t *mailbox_new(void);
void mailbox_destroy(mailbox_t **self_p);

/* Moves all of `items` in and wakes the reader. */
void mailbox_post(mailbox_t *self, queue_t *items);
void mailbox_post_one(mailbox_t *self, void *item);
/* Wakes the reader without posting an item. */
void mailbox_wake(mailbox_t *self);
/* These return the reader's descriptor, which is readable after a post or a wake. While the process
 * is out of descriptors, mailbox_descriptor waits for one. mailbox_try_descriptor returns -1
 * instead, and the reader must then call mailbox_take every MAILBOX_CHECK_MS. */
enum { MAILBOX_CHECK_MS = 5 };
int mailbox_descriptor(mailbox_t *self);
int mailbox_try_descriptor(mailbox_t *self);
/* Whether an item or a wake came within `timeout_ms`. It also works without a descriptor. */
bool mailbox_wait(mailbox_t *self, int64_t timeout_ms);
/* Moves everything posted so far to the end of `into`. */
void mailbox_take(mailbox_t *self, queue_t *into);

/* Collects items so that they are posted together. Zeroed is empty. */
typedef struct {
    queue_t items;
    mailbox_t *to;
} outbox_t;

/* Moves the items in. Any that it holds for another mailbox are posted first. */
void outbox_add(outbox_t *self, mailbox_t *to, queue_t *items);
void outbox_post(outbox_t *self);

#endif
