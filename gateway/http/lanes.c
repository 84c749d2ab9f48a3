#include "gateway/http/lanes.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "gateway/http/metronome.h"
#include "gateway/http/plain_head.h"
#include "proto/base/clock.h"
#include "proto/base/descriptors.h"
#include "proto/base/worker.h"

enum {
    MAX_LANES = 32,
    EVENTS_AT_ONCE = 128,
    EVENTS_OF_A_BACKLOG = 16,
    TURN_US = 300,
    REQUEST_MAX_BYTES = 8 * 1024
};

/* On the stack of the worker that waits. */
typedef struct {
    loan_t *loan;
    sem_t returned;
    atomic_bool is_returned; /* says the same to ThreadSanitizer, which misses sem_clockwait */
    struct reading *unfinished;
    atomic_bool is_suspended;
    bool has_stirred; /* more input came meanwhile, or its end, and will not be announced again */
} lender_t;

/* A request that a lane has looked at. There is at most one for each loan. */
typedef struct reading {
    request_t request; /* first, as its letter stands for the whole */
    lender_t *lender;
    struct reading *next_spare;
    size_t len;
    char bytes[REQUEST_MAX_BYTES];
} reading_t;

typedef struct {
    lanes_t *all;
    worker_t *worker;
    int epoll;
    outbox_t outbox;
    reading_t *spares;
} lane_t;

struct lanes {
    lane_handler_fn *handler;
    void *context;
    backlog_t *backlog;
    metronome_t *metronome; /* NULL with several cores, where other work has somewhere to go */
    atomic_size_t loans;
    size_t count;
    lane_t items[];
};

static void give_back(lane_t *self, lender_t *lender) {
    epoll_ctl(self->epoll, EPOLL_CTL_DEL, lender->loan->descriptor, NULL);
    lender->is_returned = true;
    sem_post(&lender->returned);
}

static void take_and_reply(reading_t *reading, loan_t *loan) {
    slice_t reply = buffer_slice(&reading->request.output);
    /* MSG_TRUNC drops the bytes without copying them again. */
    bool is_taken = recv(loan->descriptor, reading->bytes, reading->len,
                         MSG_TRUNC | MSG_DONTWAIT) == (ssize_t)reading->len;
    ssize_t sent = send(loan->descriptor, reply.ptr, reply.len, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent != (ssize_t)reply.len)
        buffer_add(&loan->unsent, slice_skip(reply, sent > 0 ? (size_t)sent : 0));
    loan->bytes_taken += reading->len;
    loan->must_close = reading->request.must_close || !is_taken;
}

/* The last to be put back is taken first, while its memory is warm. */
static void put_back(lane_t *self, reading_t *reading) {
    request_clear(&reading->request);
    reading->next_spare = self->spares;
    self->spares = reading;
}

static void free_reading(reading_t *reading) {
    request_free(&reading->request);
    free(reading);
}

static reading_t *take_spare(lane_t *self) {
    reading_t *reading = self->spares;
    if (!reading)
        return memory_new(sizeof *reading);
    self->spares = reading->next_spare;
    return reading;
}

static void handle(lane_t *self, reading_t *reading) {
    lender_t *lender = reading->lender;
    loan_t *loan = lender->loan;
    lane_outcome_t outcome =
        self->all->handler(&reading->request, &self->outbox, self->all->context);
    atomic_store_explicit(&lender->is_suspended, outcome == REQUEST_SUSPENDED,
                          memory_order_relaxed);
    if (outcome == REQUEST_SUSPENDED)
        return;
    if (outcome == REQUEST_ANSWERED)
        take_and_reply(reading, loan);
    if (outcome == REQUEST_HANDED_OVER)
        lender->unfinished = reading;
    else
        put_back(self, reading);
    if (outcome != REQUEST_ANSWERED || lender->has_stirred || loan->must_close || loan->unsent.len)
        give_back(self, lender);
}

static void serve(lane_t *self, lender_t *lender) {
    reading_t *reading = take_spare(self);
    request_t *request = &reading->request;
    const loan_t *loan = lender->loan;
    ssize_t len =
        recv(loan->descriptor, reading->bytes, sizeof reading->bytes, MSG_PEEK | MSG_DONTWAIT);
    bool is_silent = len < 0 && errno == EAGAIN;
    request->connection = loan->connection;
    request->peer = loan->peer;
    /* A full buffer may hide more input, which would not be announced again. */
    if (len > 0 && len < REQUEST_MAX_BYTES &&
        plain_head_read(slice_at(reading->bytes, (size_t)len), request) &&
        request_check(request) == ST_OK && !request->expects_continue &&
        request->body_length == (int64_t)request->held_body.len) {
        reading->lender = lender;
        reading->len = (size_t)len;
        handle(self, reading);
        return;
    }
    put_back(self, reading);
    if (!is_silent)
        give_back(self, lender);
}

static void resume_all(lane_t *self) {
    letters_t readings = {0};
    mailbox_take(self->outbox.reply_to, &readings);
    for (reading_t *reading; (reading = letters_pop(&readings));)
        handle(self, reading);
}

static void run(void *context) {
    lane_t *self = context;
    struct epoll_event events[EVENTS_AT_ONCE];
    self->outbox.reply_to = worker_mailbox(self->worker);
    /* Every connection here waits while another thread has the core. */
    worker_ask_for_short_turns(TURN_US);
    for (bool was_asking = true; !worker_should_stop(self->worker);) {
        int count = epoll_wait(self->epoll, events, EVENTS_AT_ONCE, -1);
        if (count >= EVENTS_OF_A_BACKLOG)
            backlog_note(self->all->backlog, clock_steady_ms());
        /* Visits that wait for a shard gain nothing from interrupting it. */
        if (count >= EVENTS_OF_A_BACKLOG && self->all->metronome && !was_asking)
            metronome_wind(self->all->metronome);
        bool has_mail = false;
        for (int i = 0; i < count; i++) {
            lender_t *lender = events[i].data.ptr;
            if (!lender)
                has_mail = true;
            else if (lender->is_suspended)
                lender->has_stirred = true;
            /* The end of the input is announced only once, and may come with a last request. */
            else if (events[i].events != EPOLLIN)
                give_back(self, lender);
            else
                serve(self, lender);
        }
        was_asking = has_mail || self->outbox.letters.first;
        outbox_post(&self->outbox);
        /* Only now, as it may give back connections that the events name. */
        if (has_mail)
            resume_all(self);
    }
}

static void await_return(lender_t *lender) {
    loan_t *loan = lender->loan;
    for (;;) {
        uint64_t taken = loan->bytes_taken;
        struct timespec until = {.tv_sec = (clock_steady_ms() + loan->timeout_ms) / SECOND_MS + 2};
        if (sem_clockwait(&lender->returned, CLOCK_MONOTONIC, &until) == 0 && lender->is_returned)
            return;
        /* The watcher cuts an idle connection sooner, unless it has run out of descriptors. */
        if (errno == ETIMEDOUT && loan->bytes_taken == taken && !lender->is_suspended)
            shutdown(loan->descriptor, SHUT_RD);
    }
}

void lanes_lend(lanes_t *self, loan_t *loan) {
    const lane_t *lane = &self->items[self->loans++ % self->count];
    lender_t lender = {.loan = loan};
    sem_init(&lender.returned, 0, 0);
    struct epoll_event interest = {.events = EPOLLIN | EPOLLRDHUP | EPOLLET, .data.ptr = &lender};
    if (epoll_ctl(lane->epoll, EPOLL_CTL_ADD, loan->descriptor, &interest) == 0)
        await_return(&lender);
    sem_destroy(&lender.returned);
    if (!lender.unfinished)
        return;
    self->handler(&lender.unfinished->request, NULL, self->context);
    take_and_reply(lender.unfinished, loan);
    free_reading(lender.unfinished);
}

lanes_t *lanes_start(lane_handler_fn *handler, void *context, backlog_t *backlog) {
    size_t count = worker_core_count() < MAX_LANES ? worker_core_count() : MAX_LANES;
    lanes_t *self = memory_new(sizeof *self + count * sizeof(lane_t));
    self->handler = handler;
    self->context = context;
    self->backlog = backlog;
    self->count = count;
    self->metronome = count == 1 ? metronome_start() : NULL;
    for (lane_t *lane = self->items; lane < self->items + count; lane++) {
        lane->all = self;
        while ((lane->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0)
            descriptors_await();
        worker_start(&lane->worker, "sw-lane", run, lane);
        int error =
            epoll_ctl(lane->epoll, EPOLL_CTL_ADD, mailbox_descriptor(worker_mailbox(lane->worker)),
                      &(struct epoll_event){.events = EPOLLIN});
        INVARIANT(!error);
    }
    return self;
}

void lanes_stop(lanes_t **self_p) {
    lanes_t *self = *self_p;
    if (!self)
        return;
    for (lane_t *lane = self->items; lane < self->items + self->count; lane++) {
        worker_stop(&lane->worker);
        close(lane->epoll);
        while (lane->spares)
            free_reading(take_spare(lane));
    }
    metronome_stop(&self->metronome);
    free(self);
    *self_p = NULL;
}
