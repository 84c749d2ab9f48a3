/* Revocations and abuse decisions as the API shows them. */
#ifndef GATEWAY_API_V1_ABUSE_JSON_H
#define GATEWAY_API_V1_ABUSE_JSON_H

#include <jansson.h>

#include "proto/wire/abuse_messages.h"

/* What a link's owner sees. */
json_t *revocation_cause_to_json(arena_t *arena, const revocation_t *revocation);
/* For the audit log; with the delay, unless `applied_at_us` is 0. */
json_t *revocation_change_to_json(arena_t *arena, const revocation_t *revocation,
                                  int64_t applied_at_us);
json_t *revocation_to_json(arena_t *arena, const revocation_t *revocation);

/* The feed, URL, score and verdict. */
json_t *finding_to_json(const decision_t *decision);

#endif
