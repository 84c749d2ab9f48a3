#include "proto/base/clock.h"

#include <time.h>

#include "proto/base/fiber.h"

static int64_t read_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_wall_us(void) {
    return read_us(CLOCK_REALTIME);
}

int64_t clock_wall_ms(void) {
    return clock_wall_us() / 1000;
}

int64_t clock_steady_us(void) {
    return read_us(CLOCK_MONOTONIC);
}

int64_t clock_steady_ms(void) {
    return clock_steady_us() / 1000;
}

void clock_sleep_ms(int64_t duration_ms) {
    if (fiber_current()) {
        fiber_await(&(wakeup_t){0}, clock_steady_ms() + duration_ms);
        return;
    }
    struct timespec duration = {duration_ms / 1000, duration_ms % 1000 * 1000000};
    nanosleep(&duration, NULL);
}
