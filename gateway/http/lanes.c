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
#include "proto/base/worker.h"

enum {
    MAX_LANES = 32,
    EVENTS_AT_ONCE = 128,
    EVENTS_OF_A_BACKLOG = 16,
    TURN_US = 300,
    HEAD_MAX_BYTES = 8 * 1024
};

typedef struct {
    lanes_t *all;
    worker_t *worker;
    int epoll;
    request_t request;
    char head[HEAD_MAX_BYTES];
} lane_t;

struct lanes {
    lane_handler_fn *handler;
    void *context;
    metronome_t *metronome; /* NULL with several cores, where other work has somewhere to go */
    atomic_size_t loans;
    size_t count;
    lane_t items[];
};

/* On the stack of the worker that waits. */
typedef struct {
    loan_t *loan;
    sem_t returned;
} lender_t;

static void give_back(lane_t *self, lender_t *lender) {
    epoll_ctl(self->epoll, EPOLL_CTL_DEL, lender->loan->descriptor, NULL);
    sem_post(&lender->returned);
}

static void take_and_reply(lane_t *self, loan_t *loan, size_t head_len) {
    slice_t reply = buffer_slice(&self->request.output);
    /* MSG_TRUNC drops the bytes without copying them again. */
    bool is_taken =
        recv(loan->descriptor, self->head, head_len, MSG_TRUNC | MSG_DONTWAIT) == (ssize_t)head_len;
    ssize_t sent = send(loan->descriptor, reply.ptr, reply.len, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent != (ssize_t)reply.len)
        buffer_add(&loan->unsent, slice_skip(reply, sent > 0 ? (size_t)sent : 0));
    loan->bytes_taken += head_len;
    loan->must_close = self->request.must_close || !is_taken;
}

/* Whether the lane keeps the connection. */
static bool serve(lane_t *self, loan_t *loan) {
    ssize_t len = recv(loan->descriptor, self->head, sizeof self->head, MSG_PEEK | MSG_DONTWAIT);
    if (len <= 0)
        return len < 0 && errno == EAGAIN;
    request_t *request = &self->request;
    request->connection = loan->connection;
    request->peer = loan->peer;
    bool is_answered = plain_head_read(slice_at(self->head, (size_t)len), request) &&
                       request_check(request) == ST_OK && !request->has_unread_body &&
                       self->all->handler(request, self->all->context);
    if (is_answered)
        take_and_reply(self, loan, (size_t)len);
    request_clear(request);
    return is_answered && !loan->must_close && !loan->unsent.len;
}

static void run(void *context) {
    lane_t *self = context;
    struct epoll_event events[EVENTS_AT_ONCE];
    /* Every connection here waits while another thread has the core. */
    worker_ask_for_short_turns(TURN_US);
    while (!worker_should_stop(self->worker)) {
        int count = epoll_wait(self->epoll, events, EVENTS_AT_ONCE, -1);
        if (count >= EVENTS_OF_A_BACKLOG && self->all->metronome)
            metronome_wind(self->all->metronome);
        for (int i = 0; i < count; i++) {
            lender_t *lender = events[i].data.ptr;
            /* The end of the input is announced only once, and may come with a last request. */
            if (lender && (events[i].events != EPOLLIN || !serve(self, lender->loan)))
                give_back(self, lender);
        }
    }
}

static void await_return(lender_t *lender) {
    loan_t *loan = lender->loan;
    for (;;) {
        uint64_t taken = loan->bytes_taken;
        struct timespec until = {.tv_sec = (clock_steady_ms() + loan->timeout_ms) / SECOND_MS + 2};
        if (sem_clockwait(&lender->returned, CLOCK_MONOTONIC, &until) == 0)
            return;
        /* The watcher cuts an idle connection sooner, unless it has run out of descriptors. */
        if (errno == ETIMEDOUT && loan->bytes_taken == taken)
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
}

lanes_t *lanes_start(lane_handler_fn *handler, void *context) {
    size_t count = worker_core_count() < MAX_LANES ? worker_core_count() : MAX_LANES;
    lanes_t *self = memory_new(sizeof *self + count * sizeof(lane_t));
    self->handler = handler;
    self->context = context;
    self->count = count;
    self->metronome = count == 1 ? metronome_start() : NULL;
    for (lane_t *lane = self->items; lane < self->items + count; lane++) {
        lane->all = self;
        lane->epoll = epoll_create1(EPOLL_CLOEXEC);
        INVARIANT(lane->epoll >= 0);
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
        request_free(&lane->request);
    }
    metronome_stop(&self->metronome);
    free(self);
    *self_p = NULL;
}
