/* Reading a file of links in whatever form it has, piece by piece and in bounded memory. It touches
 * no socket, file or clock, and how the bytes are cut into pieces makes no difference. */
#ifndef GATEWAY_FORMATS_READING_READER_H
#define GATEWAY_FORMATS_READING_READER_H

#include "gateway/formats/reading/entry.h"
#include "gateway/formats/reading/rows/dialect.h"

typedef struct reader reader_t;

typedef struct {
    entry_options_t options;
    /* Gets the entries' text. `take` may empty it or swap its content, to bound memory. */
    arena_t *arena;
    /* The entries of one row. Anything but ST_OK ends the reading. */
    status_t (*take)(void *context, entries_t entries);
    void *context;
    const char *encoding; /* that the user named, or NULL; it must outlast the reader */
} reader_setup_t;

/* How the file has been understood so far. */
typedef struct {
    dialect_t dialect;
    source_t source;
    const char *encoding;
    slice_t columns[COLUMN_COUNT]; /* the file's name for each; of JSON, in its first link */
    text_list_t ignored_columns;
    date_order_t date_order; /* unknown while no date has needed one */
    bool is_date_order_assumed;
} recognition_t;

reader_t *reader_new(reader_setup_t setup);
void reader_destroy(reader_t **self_p);

/* ST_UNREADABLE_FILE, with the cause and advice, for a fault of the file as a whole. That comes
 * before any entry, unless the fault shows only far into the file. */
status_t reader_feed(reader_t *self, slice_t bytes, bool is_last, problem_t *problem);

/* Its text lasts as long as the reader. */
recognition_t reader_recognition(const reader_t *self);

#endif
