#include "proto/model/links/code_characters.h"

#include <utf8proc.h>

#include "proto/base/slice.h"

enum {
    NON_JOINER = 0x200c,
    JOINER = 0x200d,
    KEYCAP = 0x20e3,
    TEXT_STYLE = 0xfe0e,
    EMOJI_STYLE = 0xfe0f,
    BLACK_FLAG = 0x1f3f4,
    TAG_BASE = 0xe0000, /* a tag is this plus an ASCII character */
    TAG_END = 0xe007f,
    FLAG_TAGS_MIN = 3,
    FLAG_TAGS_MAX = 7,
    VIRAMA_CLASS = 9,
};

typedef struct {
    const int32_t *points;
    size_t count;
    size_t at;
} reader_t;

/* 0 past the end, which no rule takes. */
static int32_t peek(const reader_t *self, size_t ahead) {
    return self->at + ahead < self->count ? self->points[self->at + ahead] : 0;
}

static bool is_within(int32_t point, int32_t first, int32_t last) {
    return point >= first && point <= last;
}

static bool is_one_of(int32_t point, slice_t ascii) {
    return point <= '~' && slice_has(ascii, (char)point);
}

/* Each range of categories below is contiguous in utf8proc. */
static bool is_visible_in(int32_t point, int first_category, int last_category) {
    const utf8proc_property_t *property = utf8proc_get_property(point);
    return is_within(property->category, first_category, last_category) && !property->ignorable;
}

static bool is_letter(int32_t point) {
    return is_visible_in(point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

static bool is_digit(int32_t point) {
    return is_visible_in(point, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NL);
}

static bool is_mark(int32_t point) {
    return is_visible_in(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MC);
}

static bool is_emoji(int32_t point) {
    int kind = utf8proc_get_property(point)->boundclass;
    return kind == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC ||
           kind == UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR ||
           is_within(point, 0x1f3fb, 0x1f3ff) || /* skin tones */
           is_within(point, 0x1fa70, 0x1faff);   /* where emoji newer than utf8proc are put */
}

static bool is_flag_tag(int32_t point) {
    return is_within(point - TAG_BASE, 'a', 'z') || is_within(point - TAG_BASE, '0', '9');
}

static bool take_keycap(reader_t *self) {
    size_t last = peek(self, 1) == EMOJI_STYLE ? 2 : 1;
    if (peek(self, last) != KEYCAP || !is_one_of(peek(self, 0), SLICE("0123456789#*")))
        return false;
    self->at += last + 1;
    return true;
}

/* Flags such as Scotland's spell their region in tags. */
static bool take_tagged_flag(reader_t *self) {
    if (peek(self, 0) != BLACK_FLAG)
        return false;
    size_t tags = 0;
    while (tags < FLAG_TAGS_MAX && is_flag_tag(peek(self, tags + 1)))
        tags++;
    if (tags < FLAG_TAGS_MIN || peek(self, tags + 1) != TAG_END)
        return false;
    self->at += tags + 2;
    return true;
}

static bool take_emoji(reader_t *self) {
    if (!is_emoji(peek(self, 0)))
        return false;
    self->at++;
    if (peek(self, 0) == EMOJI_STYLE || peek(self, 0) == TEXT_STYLE)
        self->at++;
    if (peek(self, 0) == JOINER && is_emoji(peek(self, 1)))
        self->at++;
    return true;
}

/* A joiner is part of the spelling, and changes what is drawn, after a virama (Indic scripts) and
 * between Arabic letters (Persian). */
static bool joiner_is_spelling(int32_t before, int32_t joiner, int32_t after) {
    if ((joiner != JOINER && joiner != NON_JOINER) || !is_letter(after) || after <= '~')
        return false;
    const utf8proc_property_t *left = utf8proc_get_property(before);
    return left->combining_class == VIRAMA_CLASS ||
           (joiner == NON_JOINER && left->bidi_class == UTF8PROC_BIDI_CLASS_AL &&
            utf8proc_get_property(after)->bidi_class == UTF8PROC_BIDI_CLASS_AL);
}

static bool take_letter_or_digit(reader_t *self) {
    if (!is_letter(peek(self, 0)) && !is_digit(peek(self, 0)))
        return false;
    while (is_mark(peek(self, 1)))
        self->at++;
    self->at += joiner_is_spelling(peek(self, 0), peek(self, 1), peek(self, 2)) ? 2 : 1;
    return true;
}

static bool take_punctuation(reader_t *self) {
    if (!is_one_of(peek(self, 0), SLICE("-_.~/")))
        return false;
    self->at++;
    return true;
}

size_t code_characters_first_refused(const int32_t *points, size_t count) {
    reader_t reader = {.points = points, .count = count};
    while (take_keycap(&reader) || take_tagged_flag(&reader) || take_emoji(&reader) ||
           take_letter_or_digit(&reader) || take_punctuation(&reader))
        continue;
    return reader.at;
}
