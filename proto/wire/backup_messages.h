/* Bodies of the messages by which a backup reads an actor's store and follows its log. */
#ifndef PROTO_WIRE_BACKUP_MESSAGES_H
#define PROTO_WIRE_BACKUP_MESSAGES_H

#include "proto/wire/envelope.h"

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

/* The last change of a member that a continuous backup has. Index 0 is before the first. */
#define LOG_CURSOR_FIELDS(F, R) \
    F(R, 1, u64, member) \
    F(R, 2, position, position) \
    F(R, 3, u64, checksum) /* of that change, so that another history with the same numbers shows */
RECORD(log_cursor, LOG_CURSOR_FIELDS);
LIST(log_cursor);

#define BACKUP_PROGRESS_FIELDS(F, R) \
    F(R, 1, u64, follower)          /* tells one continuous backup from another */ \
    F(R, 2, i64, complete_until_ms) /* it can restore everything up to then; 0 until it can */
RECORD(backup_progress, BACKUP_PROGRESS_FIELDS);

#define CHANGE_REQUEST_FIELDS(F, R) \
    F(R, 1, backup_progress, progress) \
    F(R, 2, log_cursor, after) \
    F(R, 3, u64, page_bytes)
RECORD(change_request, CHANGE_REQUEST_FIELDS);

#define CHANGE_PAGE_FIELDS(F, R) \
    F(R, 1, log_cursor, through) \
    F(R, 2, u64, role) \
    F(R, 3, bytes_list, changes) /* as the log has them */ \
    F(R, 4, flag, missed)        /* the log does not go on from that cursor; `through` is its end */ \
    F(R, 5, flag, more) \
    F(R, 6, text, failure)       /* from a gateway: why the member gave no page */
RECORD(change_page, CHANGE_PAGE_FIELDS);
LIST(change_page);

/* The bodies of POST /api/v1/cluster/changes, which reads every member's log at once. */
#define CHANGES_POLL_FIELDS(F, R) \
    F(R, 1, backup_progress, progress) \
    F(R, 2, log_cursor_list, cursors)
RECORD(changes_poll, CHANGES_POLL_FIELDS);

#define CHANGES_ROUND_FIELDS(F, R) \
    F(R, 1, u64, deployment) \
    F(R, 2, u64, last_restore) \
    F(R, 3, i64, at_ms) /* just before the members were asked */ \
    F(R, 4, flag, is_rebalancing) \
    F(R, 5, change_page_list, pages) /* one for each member */
RECORD(changes_round, CHANGES_ROUND_FIELDS);
/* clang-format on */

#endif
