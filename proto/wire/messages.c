#include "proto/wire/messages.h"

#define AS_ROW(name, wire, role, queue, request, reply)                                            \
    [wire] = {#name, role, QUEUE_##queue, &request##_type, &reply##_type},
static const message_t rows[] = {MESSAGES(AS_ROW)};

const message_t *message_of(uint64_t type) {
    return type < COUNT_OF(rows) && rows[type].name ? &rows[type] : NULL;
}
