#include "actors/runtime/shell.h"

#include <stdatomic.h>

#include "actors/runtime/scan_queue.h"
#include "proto/base/clock.h"
#include "proto/base/thread.h"
#include "proto/client/return_path.h"

enum {
    TICK_MS = 1000,
    IDLE_AFTER_MS = 1000,
    RECEIVE_BURST = 256,
    SHORT_REPLY_BYTES = 4096,
    QUEUE_MAX_REQUESTS = 8192,
    /* What a request holds beside its frame: its record, and its decoded form. */
    REQUEST_OVERHEAD_BYTES = 2048,
    QUEUE_COUNT = QUEUE_WRITE + 1,
};

typedef struct {
    queued_request_t queued;
    return_path_t path;
    size_t size;
    int64_t wait_until_ms;
    uint64_t seen_index; /* where the log ended when it last chose to wait */
} routed_request_t;

struct shell {
    engine_t *engine;
    driver_t *driver;
    void *router;
    size_t queue_bytes;
    thread_t *front;
    thread_t *writer;
    thread_t *scanner;
    atomic_bool is_winding_down;

    /* The front thread's. */
    queue_t waiting;
    uint64_t last_index;
    int64_t changed_at_ms; /* when the log was first seen to end there */
    queue_t spares;        /* requests to reuse, at most RECEIVE_BURST */
    size_t spare_count;
    struct {
        size_t count, bytes;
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
    driver_filter_requests(self->driver, waiting, &answered);
    mailbox_post(thread_mailbox(self->front), &answered);
}

/* Returns the time at which it is next due. */
static int64_t run_housekeeping(shell_t *self, bool may_change) {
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
            tick_at_ms = run_housekeeping(self, may_change);
        could_change = may_change;
        if (may_change && engine_position(self->engine).index != before)
            thread_wake(self->front);
    }
}

static void take_new_scans(shell_t *self, scan_queue_t *scans) {
    queue_t arrived = {0};
    mailbox_take(thread_mailbox(self->scanner), &arrived);
    scan_queue_add(scans, &arrived);
}

/* False when the read has further steps. */
static bool run_scan_step(shell_t *self, queued_request_t *queued, bool is_alone) {
    int64_t now_ms = clock_wall_ms(), deadline_ms = queued->request.deadline_ms;
    if (!deadline_ms || deadline_ms >= now_ms || is_alone)
        return engine_read(self->engine, queued, now_ms, false);
    /* The sender has given up and others are waiting, so the read is dropped. */
    engine_shed(self->engine, queued);
    return true;
}

static void run_scanner(void *context) {
    shell_t *self = context;
    scan_queue_t *scans = scan_queue_new();
    for (bool is_last_look = false; !is_last_look;) {
        is_last_look = thread_should_stop(self->scanner);
        if (!is_last_look)
            mailbox_wait(thread_mailbox(self->scanner), MINUTE_MS);
        take_new_scans(self, scans);
        for (queued_request_t *queued; (queued = scan_queue_first(scans));) {
            bool is_finished = run_scan_step(self, queued, scan_queue_count(scans) == 1);
            /* Those who came during the step go before this tenant's next. */
            take_new_scans(self, scans);
            scan_queue_end_turn(scans, is_finished);
            if (is_finished)
                mailbox_post_one(thread_mailbox(self->front), queued);
        }
    }
    scan_queue_destroy(&scans);
}

static routed_request_t *request_new(shell_t *self) {
    routed_request_t *request = queue_pop(&self->spares);
    if (!request)
        return memory_new(sizeof *request);
    self->spare_count--;
    arena_t arena = request->queued.arena;
    *request = (routed_request_t){.queued.arena = arena};
    return request;
}

static void request_free(routed_request_t *request) {
    arena_free(&request->queued.arena);
    free(request);
}

static void reply_and_free(shell_t *self, routed_request_t *request) {
    return_path_send(self->router, &request->path, request->queued.reply);
    if (self->spare_count == RECEIVE_BURST) {
        request_free(request);
        return;
    }
    arena_reset(&request->queued.arena);
    queue_push(&self->spares, request);
    self->spare_count++;
}

static bool hold(shell_t *self, routed_request_t *request) {
    request_queue_t queue = request->queued.message->queue;
    if (self->held[queue].count == QUEUE_MAX_REQUESTS ||
        self->held[queue].bytes > self->queue_bytes) {
        engine_shed(self->engine, &request->queued);
        return false;
    }
    self->held[queue].count++;
    self->held[queue].bytes += request->size;
    return true;
}

static void release(shell_t *self, routed_request_t *request) {
    self->held[request->queued.message->queue].count--;
    self->held[request->queued.message->queue].bytes -= request->size;
    reply_and_free(self, request);
}

static bool try_read(shell_t *self, routed_request_t *request, bool may_wait) {
    request->seen_index = engine_position(self->engine).index;
    return engine_read(self->engine, &request->queued, clock_wall_ms(), may_wait);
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
        routed_request_t *request = request_new(self);
        request->path = path;
        request->size = zmq_msg_size(&frame) + REQUEST_OVERHEAD_BYTES;
        request->wait_until_ms = clock_steady_ms() + LONG_POLL_MS;
        queued_request_t *queued = &request->queued;
        bool is_answered =
            !engine_accept(self->engine, queued, frame_bytes(&frame)) ||
            (queued->message->queue == QUEUE_QUICK && try_read(self, request, true)) ||
            !hold(self, request);
        note_address(self, &queued->request, &frame);
        if (!is_answered)
            queue_push(&queues[queued->message->queue], request);
        else if (queued->reply.len > SHORT_REPLY_BYTES)
            reply_and_free(self, request);
        else
            queue_push(&answered, request);
    }
    zmq_msg_close(&frame);
    queue_append(&self->waiting, &queues[QUEUE_QUICK]);
    mailbox_post(thread_mailbox(self->writer), &queues[QUEUE_WRITE]);
    mailbox_post(thread_mailbox(self->scanner), &queues[QUEUE_SCAN]);
    for (routed_request_t *request; (request = queue_pop(&answered));)
        reply_and_free(self, request);
}

static void send_answers(shell_t *self) {
    queue_t answered = {0};
    mailbox_take(thread_mailbox(self->front), &answered);
    for (routed_request_t *request; (request = queue_pop(&answered));)
        release(self, request);
}

static bool is_idle(shell_t *self, int64_t now_ms) {
    uint64_t index = engine_position(self->engine).index;
    if (index != self->last_index)
        self->changed_at_ms = now_ms;
    self->last_index = index;
    return now_ms - self->changed_at_ms >= IDLE_AFTER_MS && !self->is_winding_down;
}

/* Serves the long polls that have news or have timed out by `now_ms`. Returns the next timeout. */
static int64_t serve_waiting(shell_t *self, int64_t now_ms) {
    queue_t still_waiting = {0};
    int64_t linger_ms = is_idle(self, now_ms) ? IDLE_LINGER_MS : 0, due_at_ms = now_ms + MINUTE_MS;
    for (routed_request_t *request; (request = queue_pop(&self->waiting));) {
        int64_t until_ms =
            request->wait_until_ms + (request->queued.request.may_linger ? linger_ms : 0);
        bool may_wait = now_ms < until_ms;
        bool is_due = !may_wait || request->seen_index != engine_position(self->engine).index;
        if (is_due && try_read(self, request, may_wait)) {
            release(self, request);
            continue;
        }
        queue_push(&still_waiting, request);
        due_at_ms = MIN(until_ms, due_at_ms);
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
        zmq_poll(items, COUNT_OF(items), MAX(pause_ms, 0));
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
    for (routed_request_t *request; (request = queue_pop(&self->spares));)
        request_free(request);
}

shell_t *shell_start(engine_t *engine, driver_t *driver, void **router_p, size_t queue_bytes) {
    shell_t *self = memory_new(sizeof *self);
    self->engine = engine;
    self->driver = driver;
    self->queue_bytes = queue_bytes;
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
