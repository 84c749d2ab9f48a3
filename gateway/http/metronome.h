/* Keeps turns short on a single core that visits saturate.
 *
 * Linux sees that a thread's turn is over only when some thread wakes, or at its next tick, often
 * 4 ms away. So each time that analytics got the core, every connection would wait that long. This
 * thread does nothing but wake, and only while it is asked to. */
#ifndef GATEWAY_HTTP_METRONOME_H
#define GATEWAY_HTTP_METRONOME_H

typedef struct metronome metronome_t;

metronome_t *metronome_start(void);
/* Harmless on NULL. */
void metronome_stop(metronome_t **self_p);

/* Keeps it going for about a third of a second. */
void metronome_wind(metronome_t *self);

#endif
