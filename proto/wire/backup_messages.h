/* Bodies of the messages by which a backup reads an actor's store. */
#ifndef PROTO_WIRE_BACKUP_MESSAGES_H
#define PROTO_WIRE_BACKUP_MESSAGES_H

#include "proto/wire/codec.h"

enum {
    CHECKPOINT_CHUNK_BYTES = 1024 * 1024,
    /* A checkpoint that nobody has asked about for this long is dropped. */
    CHECKPOINT_IDLE_MS = 5 * 60 * 1000,
};

/* clang-format off */
#define CHECKPOINT_REQUEST_FIELDS(F, R) \
    F(R, 1, u64, id)           /* the backup's: when it began, in Unix microseconds */ \
    F(R, 2, text, name)        /* of a file, to sum or to read */ \
    F(R, 3, u64, offset)       /* to read from */ \
    F(R, 4, flag, is_complete) /* with a drop: the backup has been stored and verified */
RECORD(checkpoint_request, CHECKPOINT_REQUEST_FIELDS);

#define STORE_FILE_FIELDS(F, R) \
    F(R, 1, text, name) \
    F(R, 2, u64, size) \
    F(R, 3, text, checksum) /* XXH3-128 in hexadecimal; not in a checkpoint's list */
RECORD(store_file, STORE_FILE_FIELDS);
LIST(store_file);

#define CHECKPOINT_FIELDS(F, R) \
    F(R, 1, u64, format) /* of the data */ \
    F(R, 2, store_file_list, files)
RECORD(checkpoint, CHECKPOINT_FIELDS);

#define FILE_CHUNK_FIELDS(F, R) \
    F(R, 1, bytes, content) /* empty at the end of the file */
RECORD(file_chunk, FILE_CHUNK_FIELDS);
/* clang-format on */

#endif
