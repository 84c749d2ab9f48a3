/* The bodies and the back-off rule of Safe Browsing's Lookup API, version 4. */
#ifndef PROTO_SCREENING_SAFE_BROWSING_PROTOCOL_H
#define PROTO_SCREENING_SAFE_BROWSING_PROTOCOL_H

#include "proto/base/arena.h"
#include "proto/codec/codec.h"

enum { LOOKUP_MAX_URLS = 500 };

typedef struct {
    slice_t url;
    slice_t type;
    uint64_t score;
} threat_t;

typedef struct {
    threat_t *items;
    size_t count;
} threat_list_t;

/* Names each URL once. */
slice_t lookup_request(arena_t *arena, text_list_t urls);

/* The worst first. False if that is not a reply of this API. */
bool lookup_read_reply(arena_t *arena, slice_t body, threat_list_t *threats);

/* How long to keep away after that many failures in a row. `chance` is any random number. */
int64_t lookup_back_off_ms(int64_t first_ms, unsigned failures, uint64_t chance);

#endif
