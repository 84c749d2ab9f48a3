/* Fibers, and the condition variable that they share with threads. */
#include "proto/base/clock.h"
#include "proto/base/condvar.h"
#include "proto/base/log.h"
#include "support/unit.h"

#include <poll.h>

typedef struct {
    fibers_t *fibers;
    pthread_mutex_t mutex;
    condvar_t changed;
    buffer_t events;
    int unfinished;
    int64_t timeout_ms;
} scene_t;

static scene_t new_scene(void) {
    return (scene_t){fibers_new(), .mutex = PTHREAD_MUTEX_INITIALIZER};
}

static void start(scene_t *scene, void (*run)(void *)) {
    scene->unfinished++;
    assert_true(fibers_start(scene->fibers, run, scene));
}

/* The least that an event loop does. */
static void assert_ends_with(scene_t *scene, const char *events) {
    for (int64_t due_ms; (due_ms = fibers_end_round(scene->fibers), scene->unfinished);) {
        struct pollfd wakeups = {fibers_descriptor(scene->fibers), POLLIN, 0};
        int64_t pause_ms = due_ms == FIBER_FOREVER ? -1 : due_ms - clock_steady_ms() + 1;
        if (poll(&wakeups, 1, due_ms != FIBER_FOREVER && pause_ms < 0 ? 0 : (int)pause_ms) > 0)
            fibers_take_wakeups(scene->fibers);
    }
    assert_slice_equal(buffer_slice(&scene->events), events);
    buffer_free(&scene->events);
    fibers_destroy(&scene->fibers);
}

static void finish(scene_t *scene, const char *event) {
    buffer_add_text(&scene->events, event);
    scene->unfinished--;
}

static void sleep_long(void *scene) {
    log_enter_request();
    const char *id = arena_string(unit_arena(), slice_of(log_request_id()));
    clock_sleep_ms(200);
    finish(scene, strcmp(id, log_request_id()) == 0 ? "long " : "mixed-up ");
}

static void sleep_briefly(void *scene) {
    log_enter_request();
    log_request_id();
    clock_sleep_ms(1);
    finish(scene, "brief ");
}

static void a_fiber_that_sleeps_holds_up_no_other_and_keeps_its_request(void **state) {
    (void)state;
    scene_t scene = new_scene();
    start(&scene, sleep_long);
    start(&scene, sleep_briefly);
    assert_null(fiber_current());
    assert_ends_with(&scene, "brief long ");
}

static void await_change(void *context) {
    scene_t *scene = context;
    pthread_mutex_lock(&scene->mutex);
    bool is_signalled =
        condvar_wait(&scene->changed, &scene->mutex, clock_steady_ms() + scene->timeout_ms);
    pthread_mutex_unlock(&scene->mutex);
    finish(scene, is_signalled ? "signalled " : "timed-out ");
}

static void *broadcast(void *context) {
    scene_t *scene = context;
    pthread_mutex_lock(&scene->mutex);
    condvar_broadcast(&scene->changed);
    pthread_mutex_unlock(&scene->mutex);
    return NULL;
}

static void a_thread_wakes_the_fibers_that_still_wait(void **state) {
    (void)state;
    scene_t scene = new_scene();
    scene.timeout_ms = MINUTE_MS;
    start(&scene, await_change);
    scene.timeout_ms = 0;
    start(&scene, await_change);
    scene.timeout_ms = MINUTE_MS;
    start(&scene, await_change);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, broadcast, &scene), 0);
    assert_ends_with(&scene, "timed-out signalled signalled ");
    pthread_join(thread, NULL);
}

static void a_signal_that_comes_as_the_time_runs_out_counts(void **state) {
    (void)state;
    scene_t scene = new_scene();
    scene.timeout_ms = 200;
    start(&scene, await_change);
    broadcast(&scene);
    clock_sleep_ms(201);
    assert_ends_with(&scene, "signalled ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fiber_that_sleeps_holds_up_no_other_and_keeps_its_request),
        cmocka_unit_test(a_thread_wakes_the_fibers_that_still_wait),
        cmocka_unit_test(a_signal_that_comes_as_the_time_runs_out_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
