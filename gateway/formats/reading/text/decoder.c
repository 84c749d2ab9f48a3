#include "gateway/formats/reading/text/decoder.h"

#include <errno.h>

#include "gateway/formats/reading/text/foreign.h"
#include "proto/base/memory.h"
#include "proto/model/values/text.h"

enum { START_BYTES = 64, UTF8_GROWTH = 3 };

#define WESTERN "Windows-1252"

void decoder_free(decoder_t *self) {
    if (self->wide)
        iconv_close(self->wide);
    if (self->western)
        iconv_close(self->western);
    buffer_free(&self->undecoded);
}

static status_t open_converter(const char *name, iconv_t *converter, problem_t *problem) {
    iconv_t opened = iconv_open("UTF-8", name);
    if ((intptr_t)opened == -1)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the server's C library cannot read %s; save the file as UTF-8", name);
    *converter = opened;
    return ST_OK;
}

/* Takes the mark off `start`. Without one, UTF-16 shows in the zero halves of ASCII letters. */
static const char *recognise(slice_t *start) {
    const struct {
        slice_t mark;
        const char *name;
    } marks[] = {{SLICE("\xEF\xBB\xBF"), "UTF-8"},
                 {SLICE("\xFF\xFE\0\0"), "UTF-32LE"},
                 {SLICE("\0\0\xFE\xFF"), "UTF-32BE"},
                 {SLICE("\xFF\xFE"), "UTF-16LE"},
                 {SLICE("\xFE\xFF"), "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (slice_starts_with(*start, marks[i].mark)) {
            *start = slice_skip(*start, marks[i].mark.len);
            return marks[i].name;
        }
    }
    size_t zeros[2] = {0}, len = slice_head(*start, START_BYTES).len;
    for (size_t i = 0; i < len; i++)
        zeros[i % 2] += !start->ptr[i];
    if (zeros[1] > len / 4 && !zeros[0])
        return "UTF-16LE";
    return zeros[0] > len / 4 && !zeros[1] ? "UTF-16BE" : NULL;
}

static status_t begin(decoder_t *self, slice_t *start, problem_t *problem) {
    self->has_begun = true;
    TRY(foreign_check_bytes(*start, problem));
    const char *name = recognise(start);
    self->is_utf8 = name != NULL;
    if (!name || strcmp(name, "UTF-8") == 0)
        return ST_OK;
    self->wide_name = name;
    return open_converter(name, &self->wide, problem);
}

/* Leaves in `rest` what could not be converted; errno then says why. */
static size_t convert(iconv_t converter, slice_t *rest, char *place) {
    char *in = (char *)rest->ptr, *out = place;
    size_t in_left = rest->len, out_left = UTF8_GROWTH * rest->len;
    if (in_left)
        iconv(converter, &in, &in_left, &out, &out_left);
    *rest = slice_at(in, in_left);
    return (size_t)(out - place);
}

status_t decoder_feed(decoder_t *self, slice_t bytes, bool is_last, buffer_t *out,
                      problem_t *problem) {
    buffer_add(&self->undecoded, bytes);
    slice_t rest = buffer_slice(&self->undecoded);
    if (!self->has_begun && rest.len < START_BYTES && !is_last)
        return ST_OK;
    if (!self->has_begun)
        TRY(begin(self, &rest, problem));
    if (!self->wide) {
        buffer_add(out, rest);
        self->undecoded.len = 0;
        return ST_OK;
    }
    char *place = buffer_reserve(out, UTF8_GROWTH * rest.len);
    out->len += convert(self->wide, &rest, place);
    if (rest.len && (errno != EINVAL || is_last))
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the file starts as %s, but is damaged or cut short; save it again as "
                           "CSV UTF-8",
                           self->wide_name);
    memmove(self->undecoded.ptr, rest.ptr, rest.len);
    self->undecoded.len = rest.len;
    return ST_OK;
}

/* Other scripts' encodings give long runs of high bytes. The accents of old Mac and DOS files read
 * as capitals and odd signs in the middle of a word. */
static bool could_be_western(slice_t text) {
    enum { LONGEST_RUN = 3 };
    size_t run = 0;
    for (size_t i = 0; i < text.len; i++) {
        run = (uint8_t)text.ptr[i] >= 0x80 ? run + 1 : 0;
        bool is_in_word = i && text.ptr[i - 1] >= 'a' && text.ptr[i - 1] <= 'z';
        if (run > LONGEST_RUN ||
            (is_in_word && slice_has(SLICE("\x82\x83\x87\x88\x89\x8A\x8C\x8E\x9F"), text.ptr[i])))
            return false;
    }
    return true;
}

status_t decoder_settle(decoder_t *self, arena_t *arena, slice_t *text, problem_t *problem) {
    if (text_is_ascii(*text))
        return ST_OK;
    if (slice_is_utf8(*text)) {
        self->is_utf8 = true;
        return ST_OK;
    }
    if (self->is_utf8)
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the row's encoding is not UTF-8, though the rest of the file's is; "
                           "type its accents again");
    if (!self->western)
        TRY(open_converter(WESTERN, &self->western, problem));
    slice_t rest = *text;
    char *place = arena_alloc(arena, UTF8_GROWTH * rest.len);
    size_t len = convert(self->western, &rest, place);
    if (rest.len || !could_be_western(*text))
        return problem_set(problem, ST_UNREADABLE_FILE,
                           "the encoding is neither UTF-8 nor " WESTERN
                           "; save the file as CSV UTF-8");
    self->was_western = true;
    *text = slice_at(place, len);
    return ST_OK;
}

const char *decoder_encoding_name(const decoder_t *self) {
    return self->wide_name ? self->wide_name : self->was_western ? WESTERN : "UTF-8";
}
