#include "proto/model/values/country.h"

slice_t country_parse(arena_t *arena, slice_t text) {
    text = slice_trim(text);
    if (text.len != 2 || !ascii_is_letter(text.ptr[0]) || !ascii_is_letter(text.ptr[1]) ||
        slice_equal_nocase(text, SLICE("XX")) || slice_equal_nocase(text, SLICE("ZZ")))
        return (slice_t){0};
    char *code = arena_alloc(arena, text.len + 1);
    for (size_t i = 0; i < text.len; i++)
        code[i] = (char)(ascii_lower(text.ptr[i]) - 'a' + 'A');
    return slice_at(code, text.len);
}
