#include "gateway/formats/reading/decoder.h"

#include <inttypes.h>

#include "gateway/formats/reading/file_type.h"

enum { OUTPUT_STEP_BYTES = 16 * 1024 };

/* ICU's own name for the encoding, or NULL. Only these are opened, because ICU would take any other
 * for the name of a file. */
static const char *converter_name(const char *encoding) {
    return ucnv_getAlias(encoding, 0, &(UErrorCode){0});
}

bool decoder_knows(const char *encoding) {
    return converter_name(encoding) != NULL;
}

void decoder_free(decoder_t *self) {
    ucnv_close(self->source);
    ucnv_close(self->utf8);
    buffer_free(&self->start);
}

/* Removes the byte order mark from `start`. */
static status_t open_converters(decoder_t *self, slice_t *start, problem_t *problem) {
    int32_t mark_bytes = 0;
    const char *marked = ucnv_detectUnicodeSignature(start->ptr, (int32_t)slice_head(*start, 8).len,
                                                     &mark_bytes, &(UErrorCode){0});
    /* ICU also knows marks, such as UTF-7's, with which a file in UTF-8 may begin by chance. */
    if (marked && strcmp(marked, "UTF-8") != 0 &&
        !slice_starts_with(slice_of(marked), SLICE("UTF-16")) &&
        !slice_starts_with(slice_of(marked), SLICE("UTF-32"))) {
        marked = NULL;
        mark_bytes = 0;
    }
    if (!marked && !self->encoding)
        TRY(file_type_check(*start, problem));
    *start = slice_skip(*start, (size_t)mark_bytes);
    self->encoding = marked ? marked : self->encoding ? self->encoding : "UTF-8";
    const char *name = converter_name(self->encoding);
    UErrorCode error = name ? U_ZERO_ERROR : U_UNSUPPORTED_ERROR;
    self->source = ucnv_open(name, &error);
    self->utf8 = ucnv_open("UTF-8", &error);
    ucnv_setToUCallBack(self->source, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &error);
    self->pivot_read = self->pivot_write = self->pivot;
    if (U_SUCCESS(error))
        return ST_OK;
    return problem_set(problem, ST_UNREADABLE_FILE,
                       "the encoding %s cannot be read; save the file as UTF-8", self->encoding);
}

/* Turns CR and CRLF into LF in place, and returns the new length. */
static size_t normalise_line_ends(decoder_t *self, char *text, size_t len) {
    size_t kept = 0, lines = 0;
    char previous = self->previous;
    for (size_t i = 0; i < len; i++) {
        char c = text[i];
        if (c != '\r' && c != '\n') {
            text[kept++] = c;
        } else if (c == '\r' || previous != '\r') {
            text[kept++] = '\n';
            lines++;
        }
        previous = c;
    }
    self->previous = previous;
    self->line_count += lines;
    return kept;
}

static bool convert(decoder_t *self, slice_t bytes, bool is_last, buffer_t *out) {
    const char *next = bytes.len ? bytes.ptr : "", *end = next + bytes.len;
    UErrorCode error;
    do {
        char *text = buffer_reserve(out, OUTPUT_STEP_BYTES), *text_end = text;
        error = U_ZERO_ERROR;
        ucnv_convertEx(self->utf8, self->source, &text_end, text + OUTPUT_STEP_BYTES, &next, end,
                       self->pivot, &self->pivot_read, &self->pivot_write,
                       self->pivot + DECODER_PIVOT_UNITS, false, (UBool)is_last, &error);
        out->len += normalise_line_ends(self, text, (size_t)(text_end - text));
    } while (error == U_BUFFER_OVERFLOW_ERROR);
    return U_SUCCESS(error);
}

status_t decoder_feed(decoder_t *self, slice_t bytes, bool is_last, buffer_t *out,
                      problem_t *problem) {
    if (!self->source) {
        buffer_add(&self->start, bytes);
        if (self->start.len < FILE_TYPE_SAMPLE_BYTES && !is_last)
            return ST_OK;
        bytes = buffer_slice(&self->start);
        TRY(open_converters(self, &bytes, problem));
    }
    if (convert(self, bytes, is_last, out))
        return ST_OK;
    /* The pivot may still hold lines from before the bad bytes. */
    convert(self, SLICE(""), false, out);
    return problem_set(problem, ST_UNREADABLE_FILE,
                       "line %" PRIu64 " is not valid %s: the file has another encoding, or is "
                       "damaged or cut short. Save it as UTF-8, or " NAME_THE_ENCODING
                       ", such as windows-1252",
                       self->line_count + 1, self->encoding);
}
