/* From a file's bytes to UTF-8. Wide encodings show at the start of a file and are converted as
 * they come. Windows-1252 shows only at its first accent, so that is settled value by value. */
#ifndef GATEWAY_FORMATS_READING_TEXT_DECODER_H
#define GATEWAY_FORMATS_READING_TEXT_DECODER_H

#include <iconv.h>

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/status.h"

/* Zeroed is ready. */
typedef struct {
    const char *wide_name; /* NULL for a file of single bytes */
    iconv_t wide, western;
    buffer_t undecoded;
    bool has_begun;
    bool is_utf8; /* by its mark, or by what it has held so far */
    bool was_western;
} decoder_t;

void decoder_free(decoder_t *self);

/* Adds the text so far to `out`, without a byte order mark. */
status_t decoder_feed(decoder_t *self, slice_t bytes, bool is_last, buffer_t *out,
                      problem_t *problem);

/* Makes a part of that text valid UTF-8, or says why it cannot be sure how. */
status_t decoder_settle(decoder_t *self, arena_t *arena, slice_t *text, problem_t *problem);

const char *decoder_encoding_name(const decoder_t *self);

#endif
