#include "gateway/http/metronome.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/worker.h"

enum { BEAT_NS = 300 * 1000, BEATS_A_WINDING = 1000, SHORTEST_TURN_US = 100 };

struct metronome {
    worker_t *worker;
    atomic_int beats_left;
};

static void run(void *context) {
    metronome_t *self = context;
    worker_ask_for_short_turns(SHORTEST_TURN_US);
    while (worker_pause(self->worker, HOUR_MS)) {
        while (self->beats_left > 0 && !worker_should_stop(self->worker)) {
            nanosleep(&(struct timespec){.tv_nsec = BEAT_NS}, NULL);
            self->beats_left--;
        }
    }
}

metronome_t *metronome_start(void) {
    metronome_t *self = memory_new(sizeof *self);
    worker_start(&self->worker, "sw-metronome", run, self);
    return self;
}

void metronome_stop(metronome_t **self_p) {
    metronome_t *self = *self_p;
    if (!self)
        return;
    worker_stop(&self->worker);
    free(self);
    *self_p = NULL;
}

void metronome_wind(metronome_t *self) {
    if (atomic_exchange(&self->beats_left, BEATS_A_WINDING) == 0)
        worker_wake(self->worker);
}
