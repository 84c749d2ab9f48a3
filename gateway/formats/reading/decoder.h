/* Converts a file's bytes to UTF-8 text whose lines end in a line feed. The encoding is the one
 * that a byte order mark gives, else the one that the user named, else UTF-8. */
#ifndef GATEWAY_FORMATS_READING_DECODER_H
#define GATEWAY_FORMATS_READING_DECODER_H

#include <unicode/ucnv.h>

#include "proto/base/buffer.h"
#include "proto/base/status.h"

enum { DECODER_PIVOT_UNITS = 1024 };

/* Set `encoding` to the user's choice, if there is one, and zero the rest. */
typedef struct {
    const char *encoding; /* once there is text, the encoding in use */
    buffer_t start;       /* the first bytes, until there are enough to check */
    UConverter *source, *utf8;
    UChar pivot[DECODER_PIVOT_UNITS], *pivot_read, *pivot_write;
    uint64_t line_count;
    char previous;
} decoder_t;

bool decoder_knows(const char *encoding);
void decoder_free(decoder_t *self);

/* Appends the text to `out`. Bytes that do not fit the encoding give ST_UNREADABLE_FILE, and the
 * text before them is still appended. */
status_t decoder_feed(decoder_t *self, slice_t bytes, bool is_last, buffer_t *out,
                      problem_t *problem);

#endif
