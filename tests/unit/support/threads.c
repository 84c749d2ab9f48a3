#include "support/threads.h"

#include <limits.h>

#include "support/unit.h"

enum { WORKER_STACK_BYTES = 100 * 1024 };

pthread_t unit_thread_start(void *(*run)(void *context), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* Some platforms allow no stack this small. */
    if (WORKER_STACK_BYTES >= PTHREAD_STACK_MIN) {
        assert_int_equal(pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES), 0);
        /* So that a large frame cannot step over the guard. */
        assert_int_equal(pthread_attr_setguardsize(&attributes, 1 << 20), 0);
    }
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, run, context), 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

void unit_thread_join(pthread_t thread) {
    assert_int_equal(pthread_join(thread, NULL), 0);
}
