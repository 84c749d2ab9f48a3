#include "gateway/formats/reading/values/formulas.h"

static bool starts_cell(slice_t text, size_t at) {
    return at == 0 || text.ptr[at - 1] == ';';
}

/* Leading apostrophes are skipped, so that text which starts with one survives a round trip. */
static bool needs_guard(slice_t text) {
    while (text.len && slice_has(SLICE(" '\""), text.ptr[0]))
        text = slice_skip(text, 1);
    return text.len && slice_has(SLICE("=+-@"), text.ptr[0]);
}

slice_t formula_guard(arena_t *arena, slice_t text) {
    if (!needs_guard(text) && !slice_has(text, ';'))
        return text;
    char *out = arena_alloc(arena, 2 * text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (starts_cell(text, i) && needs_guard(slice_skip(text, i)))
            out[len++] = '\'';
        out[len++] = text.ptr[i];
    }
    return slice_at(out, len);
}

slice_t formula_unguard(arena_t *arena, slice_t text) {
    if (!slice_has(text, '\''))
        return text;
    char *out = arena_alloc(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '\'' || !starts_cell(text, i) || !needs_guard(slice_skip(text, i)))
            out[len++] = text.ptr[i];
    return slice_at(out, len);
}
