#include "proto/base/spelling.h"

enum { LONGEST_WORD = 48, FARTHEST = 2 };

/* Levenshtein, one row at a time. */
static size_t edit_distance(slice_t a, slice_t b) {
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b.len; j++)
        row[j] = j;
    for (size_t i = 1; i <= a.len; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            size_t replace = diagonal + (a.ptr[i - 1] != b.ptr[j - 1]);
            size_t add_or_drop = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < add_or_drop ? replace : add_or_drop;
        }
    }
    return row[b.len];
}

void suggestion_offer(suggestion_t *self, const char *word) {
    slice_t offered = slice_head(slice_of(word), LONGEST_WORD);
    size_t distance = edit_distance(slice_head(self->typed, LONGEST_WORD), offered);
    /* A part of a word, such as "url" for "long_url", is as good as a near miss. */
    if (distance > FARTHEST && self->typed.len >= 3 && slice_contains(offered, self->typed))
        distance = FARTHEST;
    if (distance <= FARTHEST && distance < offered.len &&
        (!self->best || distance < self->distance)) {
        self->best = word;
        self->distance = distance;
    }
}
