/* Reads a list's file, and checks that it looks like a whole list. */
#ifndef PROTO_SCREENING_LISTS_LIST_FILE_H
#define PROTO_SCREENING_LISTS_LIST_FILE_H

#include "proto/base/status.h"
#include "proto/base/thread.h"
#include "proto/screening/lists/entry_set.h"

typedef struct {
    const char *path;
    bool is_own;         /* the operator's: may hold only comments, and names without a dot */
    bool needs_line_end; /* the previous version had one, so a file without it is cut short */
} list_file_t;

typedef struct {
    entry_set_t *entries; /* the caller's; NULL after a failure */
    size_t unreadable_lines, first_unreadable_line;
    bool ends_with_line_end;
} list_content_t;

/* Differs once the file has been written to, replaced or removed. */
uint64_t list_file_stamp(const char *path);

/* ST_STORAGE if it cannot be read, ST_BAD_REQUEST for what it holds; the detail is a clause that
 * follows the file's name. Gives up when `thread`, if there is one, is asked to stop. */
status_t list_file_read(const list_file_t *file, const thread_t *thread, list_content_t *content,
                        problem_t *problem);

#endif
