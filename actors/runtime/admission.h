/* Which senders an actor serves, by the version of their program.
 *
 * The messages of docs/wire.md are answered for any program. The others are between Shortwire's own
 * roles, so one from an older program shows that such a process is alive: it is reported until the
 * deployment's version rises, and refused afterwards. Any thread may use this. */
#ifndef ACTORS_RUNTIME_ADMISSION_H
#define ACTORS_RUNTIME_ADMISSION_H

#include "proto/client/client.h"
#include "storage/core/identity.h"

/* A live gateway asks the directory and every shard for news several times a second. */
enum { ADMISSION_SILENCE_MS = 5000 };

typedef struct admission admission_t;

/* Times are on the steady clock. */
admission_t *admission_new(const identity_t *identity, int64_t now_ms);
void admission_destroy(admission_t **self_p);
/* From now on the client's cluster record counts too, and not only the data directory's format. */
void admission_follow(admission_t *self, client_t *client);

uint64_t admission_minimum_program(const admission_t *self);
status_t admission_require_version(const admission_t *self, uint64_t version, arena_t *arena,
                                   problem_t *problem);

/* ST_OK or ST_REFUSED; or ST_BUSY, without a problem, for a read that should be checked again after
 * LONG_POLL_MS, because its sender may yet turn out to be an older gateway. */
status_t admission_check(admission_t *self, wire_request_t *request, int64_t now_ms,
                         problem_t *problem);
/* Remembers where the sender of a request that was checked connects from. */
void admission_note_address(admission_t *self, const wire_request_t *request, slice_t address);

version_status_t admission_report(admission_t *self, arena_t *arena, int64_t now_ms);

#endif
