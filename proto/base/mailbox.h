/* Hands items from any number of threads to one, which can wait for them in poll(). Senders bound
 * how many they have outstanding. */
#ifndef PROTO_BASE_MAILBOX_H
#define PROTO_BASE_MAILBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever is posted. */
typedef struct item {
    struct item *next;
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

/* Moves all of `letters` in and wakes the reader. */
void mailbox_post(mailbox_t *self, queue_t *items);
void mailbox_post_one(mailbox_t *self, void *item);
/* Wakes the reader with no letter. */
void mailbox_wake(mailbox_t *self);
/* The reader's descriptor, which is readable when mailbox_take has something to give, or after a
 * wake. While the process is out of descriptors, the first waits for one. The second gives -1, and
 * the reader must then take its letters every MAILBOX_CHECK_MS. */
enum { MAILBOX_CHECK_MS = 5 };
int mailbox_descriptor(mailbox_t *self);
int mailbox_try_descriptor(mailbox_t *self);
/* Whether a letter or a wake came within `timeout_ms`. It also works without a descriptor. */
bool mailbox_wait(mailbox_t *self, int64_t timeout_ms);
/* Moves everything posted so far to the end of `into`. */
void mailbox_take(mailbox_t *self, queue_t *into);

/* Letters that gather, to be posted together. Zeroed is empty. */
typedef struct {
    queue_t items;
    mailbox_t *to;
} outbox_t;

/* Moves the letters in. Those that it has for another mailbox are posted first. */
void outbox_add(outbox_t *self, mailbox_t *to, queue_t *items);
void outbox_post(outbox_t *self);

#endif
