/* Records in order of their keys. Any number of threads may read while none changes it. */
#ifndef PROTO_CLIENT_RECORD_SET_H
#define PROTO_CLIENT_RECORD_SET_H

#include "proto/wire/log_messages.h"

/* Zeroed is empty. */
typedef struct {
    raw_record_t **items;
    size_t count;
    size_t capacity;
} record_set_t;

/* The index of the first record whose key is not before this one. */
size_t record_set_seek(const record_set_t *self, slice_t key);
/* Copies the records in; one with an empty value is removed. */
void record_set_apply(record_set_t *self, raw_record_list_t records);
void record_set_free(record_set_t *self);

#endif
