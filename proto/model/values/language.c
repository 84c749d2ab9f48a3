#include "proto/model/values/language.h"

#include "proto/model/values/decimal.h"

enum { SUBTAG_MAX_BYTES = 8, FULL_WEIGHT = 1000 };

/* Locale names, which apps send too, have an underscore for the hyphen. */
static char folded(char c) {
    return (char)(c == '_' ? '-' : ascii_lower(c));
}

static bool is_subtag(slice_t subtag, bool is_first) {
    for (size_t i = 0; i < subtag.len; i++)
        if (!ascii_is_letter(subtag.ptr[i]) && (is_first || !ascii_is_digit(subtag.ptr[i])))
            return false;
    if (is_first)
        return subtag.len == 2 || subtag.len == 3;
    return subtag.len >= 1 && subtag.len <= SUBTAG_MAX_BYTES;
}

/* A region is in capitals and a script starts with one. */
static void capitalise(char *subtag, size_t len) {
    size_t capitals = len == 2 ? 2 : len == 4;
    for (size_t i = 0; i < capitals; i++)
        if (ascii_is_letter(subtag[i]))
            subtag[i] = (char)(subtag[i] - 'a' + 'A');
}

slice_t language_canonical(arena_t *arena, slice_t typed) {
    char *tag = arena_alloc(arena, typed.len + 1);
    size_t start = 0;
    for (size_t i = 0; i <= typed.len; i++) {
        if (i < typed.len && (tag[i] = folded(typed.ptr[i])) != '-')
            continue;
        if (!is_subtag(slice_at(tag + start, i - start), start == 0))
            return (slice_t){0};
        if (start)
            capitalise(tag + start, i - start);
        start = i + 1;
    }
    return slice_at(tag, typed.len);
}

/* In thousandths, from what follows a tag's ";". */
static unsigned weight_of(slice_t parameter) {
    parameter = slice_trim(parameter);
    if (!parameter.len)
        return FULL_WEIGHT;
    uint64_t weight;
    if (!slice_equal_nocase(slice_trim(slice_cut(&parameter, '=')), SLICE("q")) ||
        !decimal_parse(slice_trim(parameter), 3, &weight) || weight > FULL_WEIGHT)
        return 0;
    return (unsigned)weight;
}

slice_t language_preferred(slice_t accept_language) {
    slice_t best = {0};
    unsigned best_weight = 0;
    while (accept_language.len && best_weight < FULL_WEIGHT) {
        slice_t entry = slice_cut(&accept_language, ',');
        slice_t tag = slice_trim(slice_cut(&entry, ';'));
        unsigned weight = tag.len && ascii_is_letter(tag.ptr[0]) ? weight_of(entry) : 0;
        if (weight > best_weight) {
            best = tag;
            best_weight = weight;
        }
    }
    return best;
}

bool language_covers(slice_t range, slice_t tag) {
    if (!range.len || tag.len < range.len)
        return false;
    for (size_t i = 0; i < range.len; i++)
        if (folded(range.ptr[i]) != folded(tag.ptr[i]))
            return false;
    return tag.len == range.len || folded(tag.ptr[range.len]) == '-';
}
