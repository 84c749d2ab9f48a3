#include "actors/runtime/shell.h"

#include <stdatomic.h>

#include "proto/base/clock.h"
#include "proto/base/thread.h"
#include "proto/client/frames.h"

enum {
    TICK_MS = 1000,
    IDLE_AFTER_MS = 1000,
    RECEIVE_BURST = 256,
    SHORT_REPLY_BYTES = 4096,
    QUEUE_MAX_JOBS = 8192,
    QUEUE_MAX_BYTES = 64 * 1024 * 1024,
    QUEUE_COUNT = QUEUE_WRITE + 1,
};

typedef struct {
    job_t job;
    return_path_t path;
    size_t size;
    int64_t wait_until_ms;
    uint64_t seen_index; /* where the log ended when it last chose to wait */
} ticket_t;

struct shell {
    engine_t *engine;
    driver_t *driver;
    void *router;
    thread_t *front;
    thread_t *writer;
    thread_t *scanner;
    atomic_bool is_winding_down;

    /* The front thread's. */
    queue_t waiting;
    uint64_t last_index;
    int64_t changed_at_ms; /* when the log was first seen to end there */
    queue_t spares;        /* tickets to use again, at most RECEIVE_BURST */
    size_t spare_count;
    struct {
        size_t jobs, bytes;
    } held[QUEUE_COUNT];
};

/* Leaves in `waiting` only what the engine may write. */
static void await_writes(shell_t *self, queue_t *waiting, int64_t timeout_ms) {
    mailbox_t *inbox = thread_mailbox(self->writer);
    if (!self->driver) {
        if (!waiting->first)
            mailbox_wait(inbox, timeout_ms);
        mailbox_take(inbox, waiting);
        return;
    }
    queue_t answered = {0};
    mailbox_take(inbox, waiting);
    driver_wait(self->driver, inbox,
                waiting->first || thread_should_stop(self->writer) ? 0 : timeout_ms);
    mailbox_take(inbox, waiting);
    driver_screen(self->driver, waiting, &answered);
    mailbox_post(thread_mailbox(self->front), &answered);
}

/* Returns when it is next due. */
static int64_t keep_house(shell_t *self, bool may_change) {
    int64_t started_ms = clock_steady_ms();
    bool has_more = engine_tick(self->engine, may_change, clock_wall_ms());
    /* Long housekeeping takes at most two thirds of the time. */
    int64_t now_ms = clock_steady_ms();
    return now_ms + (has_more ? (now_ms - started_ms) / 2 + engine_rest_ms(self->engine) : TICK_MS);
}

static void run_writer(void *context) {
    shell_t *self = context;
    queue_t waiting = {0};
    int64_t tick_at_ms = clock_steady_ms() + TICK_MS;
    for (bool could_change = !self->driver;;) {
        uint64_t before = engine_position(self->engine).index;
        await_writes(self, &waiting, tick_at_ms - clock_steady_ms());
        if (!waiting.first && thread_should_stop(self->writer))
            return;
        if (waiting.first) {
            queue_t answered = {0};
            engine_write(self->engine, &waiting, &answered, clock_wall_ms());
            mailbox_post(thread_mailbox(self->front), &answered);
            before = engine_position(self->engine).index;
        }
        bool may_change = !self->driver || driver_takes_writes(self->driver);
        if (clock_steady_ms() >= tick_at_ms || (may_change && !could_change))
            tick_at_ms = keep_house(self, may_change);
        could_change = may_change;
        if (may_change && engine_position(self->engine).index != before)
            thread_wake(self->front);
    }
}

static void run_scanner(void *context) {
    shell_t *self = context;
    mailbox_t *inbox = thread_mailbox(self->scanner);
    queue_t waiting = {0};
    for (;;) {
        mailbox_take(inbox, &waiting);
        job_t *job = queue_pop(&waiting);
        if (!job && thread_should_stop(self->scanner))
            return;
        if (!job) {
            mailbox_wait(inbox, MINUTE_MS);
            continue;
        }
        /* Whoever asked has given up, and the queue behind it is long. */
        int64_t now_ms = clock_wall_ms();
        if (job->request.deadline_ms && job->request.deadline_ms < now_ms && waiting.first)
            engine_shed(self->engine, job);
        else
            engine_read(self->engine, job, now_ms, false);
        queue_t answered = {0};
        queue_push(&answered, job);
        mailbox_post(thread_mailbox(self->front), &answered);
    }
}

static ticket_t *ticket_new(shell_t *self) {
    ticket_t *ticket = queue_pop(&self->spares);
    if (!ticket)
        return memory_new(sizeof *ticket);
    self->spare_count--;
    arena_t arena = ticket->job.arena;
    *ticket = (ticket_t){.job.arena = arena};
    return ticket;
}

static void ticket_free(ticket_t *ticket) {
    arena_free(&ticket->job.arena);
    free(ticket);
}

static void reply_and_free(shell_t *self, ticket_t *ticket) {
    return_path_send(self->router, &ticket->path, ticket->job.reply);
    if (self->spare_count == RECEIVE_BURST) {
        ticket_free(ticket);
        return;
    }
    arena_reset(&ticket->job.arena);
    queue_push(&self->spares, ticket);
    self->spare_count++;
}

static bool hold(shell_t *self, ticket_t *ticket) {
    request_queue_t queue = ticket->job.message->queue;
    if (self->held[queue].jobs == QUEUE_MAX_JOBS || self->held[queue].bytes > QUEUE_MAX_BYTES) {
        engine_shed(self->engine, &ticket->job);
        return false;
    }
    self->held[queue].jobs++;
    self->held[queue].bytes += ticket->size;
    return true;
}

static void release(shell_t *self, ticket_t *ticket) {
    self->held[ticket->job.message->queue].jobs--;
    self->held[ticket->job.message->queue].bytes -= ticket->size;
    reply_and_free(self, ticket);
}

static bool try_read(shell_t *self, ticket_t *ticket, bool may_wait) {
    ticket->seen_index = engine_position(self->engine).index;
    return engine_read(self->engine, &ticket->job, clock_wall_ms(), may_wait);
}

/* Looking the address up is too slow for every request, and only older programs need naming. */
static void note_address(shell_t *self, const wire_request_t *request, const zmq_msg_t *frame) {
    if (version_or_first(request->program) < program_version)
        admission_note_address(engine_admission(self->engine), request,
                               request->relayed_for.len ? request->relayed_for
                                                        : frame_sender(frame));
}

/* Short replies go out together, because each one sent alone would wake its receiver. */
static void receive(shell_t *self) {
    queue_t queues[QUEUE_COUNT] = {0}, answered = {0};
    return_path_t path;
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    for (int i = 0; i < RECEIVE_BURST && return_path_receive(self->router, &path, &frame); i++) {
        ticket_t *ticket = ticket_new(self);
        ticket->path = path;
        ticket->size = zmq_msg_size(&frame);
        ticket->wait_until_ms = clock_steady_ms() + LONG_POLL_MS;
        job_t *job = &ticket->job;
        bool is_answered = !engine_accept(self->engine, job, frame_bytes(&frame)) ||
                           (job->message->queue == QUEUE_QUICK && try_read(self, ticket, true)) ||
                           !hold(self, ticket);
        note_address(self, &job->request, &frame);
        if (!is_answered)
            queue_push(&queues[job->message->queue], ticket);
        else if (job->reply.len > SHORT_REPLY_BYTES)
            reply_and_free(self, ticket);
        else
            queue_push(&answered, ticket);
    }
    zmq_msg_close(&frame);
    queue_append(&self->waiting, &queues[QUEUE_QUICK]);
    mailbox_post(thread_mailbox(self->writer), &queues[QUEUE_WRITE]);
    mailbox_post(thread_mailbox(self->scanner), &queues[QUEUE_SCAN]);
    for (ticket_t *ticket; (ticket = queue_pop(&answered));)
        reply_and_free(self, ticket);
}

static void send_answers(shell_t *self) {
    queue_t answered = {0};
    mailbox_take(thread_mailbox(self->front), &answered);
    for (ticket_t *ticket; (ticket = queue_pop(&answered));)
        release(self, ticket);
}

static bool is_idle(shell_t *self, int64_t now_ms) {
    uint64_t index = engine_position(self->engine).index;
    if (index != self->last_index)
        self->changed_at_ms = now_ms;
    self->last_index = index;
    return now_ms - self->changed_at_ms >= IDLE_AFTER_MS && !self->is_winding_down;
}

/* Serves the waiting requests that have news or are out of time by `now_ms`. Returns when the next
 * one is. */
static int64_t serve_waiting(shell_t *self, int64_t now_ms) {
    queue_t still_waiting = {0};
    int64_t linger_ms = is_idle(self, now_ms) ? IDLE_LINGER_MS : 0, due_at_ms = now_ms + MINUTE_MS;
    for (ticket_t *ticket; (ticket = queue_pop(&self->waiting));) {
        int64_t until_ms = ticket->wait_until_ms + (ticket->job.request.may_linger ? linger_ms : 0);
        bool may_wait = now_ms < until_ms;
        bool is_due = !may_wait || ticket->seen_index != engine_position(self->engine).index;
        if (is_due && try_read(self, ticket, may_wait)) {
            release(self, ticket);
            continue;
        }
        queue_push(&still_waiting, ticket);
        due_at_ms = until_ms < due_at_ms ? until_ms : due_at_ms;
    }
    self->waiting = still_waiting;
    return due_at_ms;
}

static void run_front(void *context) {
    shell_t *self = context;
    zmq_pollitem_t items[] = {
        {.socket = self->router, .events = ZMQ_POLLIN},
        {.fd = mailbox_descriptor(thread_mailbox(self->front)), .events = ZMQ_POLLIN}};
    thread_start(&self->writer, "sw-writer", run_writer, self);
    thread_start(&self->scanner, "sw-scanner", run_scanner, self);
    for (int64_t due_at_ms = 0; !thread_should_stop(self->front);) {
        int64_t pause_ms = due_at_ms - clock_steady_ms();
        zmq_poll(items, COUNT_OF(items), pause_ms > 0 ? pause_ms : 0);
        if (items[0].revents)
            receive(self);
        if (items[1].revents)
            send_answers(self);
        due_at_ms = serve_waiting(self, clock_steady_ms());
    }
    thread_stop(&self->writer);
    thread_stop(&self->scanner);
    send_answers(self);
    serve_waiting(self, clock_steady_ms() + HOUR_MS);
    for (ticket_t *ticket; (ticket = queue_pop(&self->spares));)
        ticket_free(ticket);
}

shell_t *shell_start(engine_t *engine, driver_t *driver, void **router_p) {
    shell_t *self = memory_new(sizeof *self);
    self->engine = engine;
    self->driver = driver;
    self->router = *router_p;
    *router_p = NULL;
    thread_start(&self->front, "sw-actor", run_front, self);
    return self;
}

void shell_wind_down(shell_t *self) {
    if (!self)
        return;
    self->is_winding_down = true;
    thread_wake(self->front);
}

void shell_stop(shell_t **self_p) {
    shell_t *self = *self_p;
    if (!self)
        return;
    thread_stop(&self->front);
    network_close(&self->router);
    free(self);
    *self_p = NULL;
}
