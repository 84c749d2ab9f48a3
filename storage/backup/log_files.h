/* The changes that a continuous backup has stored, in the folder log/ of a directory of backups.
 *
 * The log is a chain of numbered parts, each with what the members had done since the one before.
 * A file FIRST-LAST holds those parts, each as a length of four bytes and a sealed record. No file
 * changes once it is written, so that another program can copy the folder at any time. Every part
 * gets a file of its own first. Runs of small ones are then packed into one file, and their own
 * files are removed half an hour later. */
#ifndef STORAGE_BACKUP_LOG_FILES_H
#define STORAGE_BACKUP_LOG_FILES_H

#include "storage/backup/archive.h"

/* clang-format off */
#define LOG_PART_FIELDS(F, R) \
    F(R, 1, u64, number) \
    F(R, 2, u64, previous)   /* one less, unless the part between was damaged */ \
    F(R, 3, i64, at_ms) \
    F(R, 4, u64, deployment) \
    F(R, 5, u64, last_restore) \
    F(R, 6, u64, gap_before) /* the last part that may follow missing changes */ \
    F(R, 7, log_cursor_list, cursors) /* of every member, after this part */ \
    F(R, 8, change_page_list, pages)
RECORD(log_part, LOG_PART_FIELDS);
/* clang-format on */

typedef struct {
    uint64_t first, last;
    uint64_t size;
    const char *path;
} log_file_t;

typedef struct {
    log_file_t *items;
    size_t count;
    uint64_t last; /* the highest number among them; 0 for none */
} log_files_t;

/* Sorted by first part. A packed file comes before the single files that it repeats. */
status_t log_files_list(const archive_t *archive, log_files_t *files);

/* What a walk found. */
typedef struct {
    uint64_t parts;
    int64_t first_at_ms, last_at_ms;
    uint64_t breaks;       /* places where parts are missing or damaged */
    problem_t first_break; /* names the file */
} log_walk_t;

/* `part` is valid only during the call. */
typedef status_t log_part_fn(void *context, const log_part_t *part);

/* Visits each readable part after that number once, in order. `visit` may be NULL. */
status_t log_files_walk(const log_files_t *files, uint64_t after, log_part_fn *visit, void *context,
                        log_walk_t *walk);

/* Removes the parts up to that number, but never the newest, from which the backup resumes. */
status_t log_files_remove_through(const archive_t *archive, uint64_t number);

typedef struct log_writer log_writer_t;

/* Sets `last` to the last readable part, without its pages, or zeroes it if there is none. Its
 * cursors are in the archive's arena, with room for CLUSTER_MAX_MEMBERS. */
status_t log_writer_open(log_writer_t **self_p, const archive_t *archive, log_part_t *last);
void log_writer_close(log_writer_t **self_p);
/* The number that the next part gets. */
uint64_t log_writer_next_number(const log_writer_t *self);
/* Numbers the part and stores it durably. After a failure, only close the writer. */
status_t log_writer_add(log_writer_t *self, log_part_t *part, int64_t now_ms, uint64_t *bytes);

#endif
