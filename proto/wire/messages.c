#include "proto/wire/messages.h"

#define AS_ROW(name, wire, role, lane, request, reply)                                             \
    [wire] = {#name, role, LANE_##lane, &request##_type, &reply##_type},
static const message_t rows[] = {MESSAGES(AS_ROW)};

const message_t *message_of(uint64_t type) {
    return type < COUNT_OF(rows) && rows[type].name ? &rows[type] : NULL;
}
