/* Clocks. An actor's handlers and the replicator never call these: they are handed the time. */
#ifndef PROTO_BASE_CLOCK_H
#define PROTO_BASE_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Since the Unix epoch. */
int64_t clock_wall_ms(void);
int64_t clock_wall_us(void);
/* Never steps; for timeouts and durations. */
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
/* Inside a fiber this suspends only the fiber, and the thread goes on. */
void clock_sleep_ms(int64_t duration_ms);

#endif
