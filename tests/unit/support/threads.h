/* Threads with a stack as small as an HTTP worker's. What they run must not use cmocka's checks. */
#ifndef TESTS_UNIT_SUPPORT_THREADS_H
#define TESTS_UNIT_SUPPORT_THREADS_H

#include <pthread.h>

pthread_t unit_thread_start(void *(*run)(void *context), void *context);
void unit_thread_join(pthread_t thread);

#endif
