#include "proto/model/values/text.h"

#include <utf8proc.h>

bool text_is_ascii(slice_t text) {
    for (size_t i = slice_ascii_words(text); i < text.len; i++)
        if ((uint8_t)text.ptr[i] > 0x7f)
            return false;
    return true;
}

bool text_is_alnum_or(slice_t text, const char *others) {
    for (size_t i = 0; i < text.len; i++)
        if (!ascii_is_letter(text.ptr[i]) && !ascii_is_digit(text.ptr[i]) &&
            !slice_has(slice_of(others), text.ptr[i]))
            return false;
    return true;
}

bool text_has_control(slice_t text) {
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    for (size_t i = 0; i < text.len; i++)
        if (bytes[i] < ' ' || bytes[i] == 0x7f ||
            (bytes[i] == 0xc2 && i + 1 < text.len && bytes[i + 1] < 0xa0))
            return true;
    return false;
}

int32_t text_take_character(slice_t *rest) {
    utf8proc_int32_t point;
    utf8proc_ssize_t width =
        utf8proc_iterate((const utf8proc_uint8_t *)rest->ptr, (utf8proc_ssize_t)rest->len, &point);
    *rest = slice_skip(*rest, width > 0 ? (size_t)width : 1);
    return width > 0 ? point : 0xfffd;
}

slice_t text_lower(arena_t *arena, slice_t text) {
    size_t unchanged = 0;
    while (unchanged < text.len && ascii_lower(text.ptr[unchanged]) == text.ptr[unchanged])
        unchanged++;
    if (unchanged == text.len)
        return text;
    char *lower = arena_alloc(arena, text.len + 1);
    for (size_t i = 0; i < text.len; i++)
        lower[i] = ascii_lower(text.ptr[i]);
    return slice_at(lower, text.len);
}

static bool map_to_nfc(arena_t *arena, slice_t *text, utf8proc_option_t also) {
    utf8proc_uint8_t *mapped;
    utf8proc_ssize_t len =
        utf8proc_map((const utf8proc_uint8_t *)text->ptr, (utf8proc_ssize_t)text->len, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | also);
    if (len >= 0)
        *text = arena_copy(arena, slice_at(mapped, (size_t)len));
    free(mapped);
    return len >= 0;
}

bool text_compose(arena_t *arena, slice_t *text) {
    return text_is_ascii(*text) || map_to_nfc(arena, text, 0);
}

slice_t text_fold(arena_t *arena, slice_t text) {
    bool is_folded = !text_is_ascii(text) && map_to_nfc(arena, &text, UTF8PROC_CASEFOLD);
    return is_folded ? text : text_lower(arena, text);
}

bool words_include(const char *words, slice_t word) {
    for (slice_t rest = slice_of(words); rest.len;)
        if (slice_equal(slice_cut(&rest, ' '), word))
            return true;
    return false;
}

bool texts_include(text_list_t texts, slice_t text) {
    for (size_t i = 0; i < texts.count; i++)
        if (slice_equal(texts.items[i], text))
            return true;
    return false;
}

bool texts_include_all(text_list_t texts, text_list_t wanted) {
    for (size_t i = 0; i < wanted.count; i++)
        if (!texts_include(texts, wanted.items[i]))
            return false;
    return true;
}

slice_t text_excerpt(arena_t *arena, slice_t text, size_t max_bytes) {
    const slice_t ellipsis = text.len > max_bytes ? SLICE("\u2026") : SLICE("");
    char *start = arena_alloc(arena, MIN(text.len, max_bytes) + 1), *end = start;
    while (text.len) {
        slice_t character = text;
        bool is_broken = text_take_character(&text) == 0xFFFD;
        character.len -= text.len;
        if (is_broken || text_has_control(character))
            character = is_broken ? SLICE("?") : SLICE(" ");
        if ((size_t)(end - start) + character.len + ellipsis.len > max_bytes)
            break;
        end = slice_copy_to(end, character);
    }
    return slice_at(start, (size_t)(slice_copy_to(end, ellipsis) - start));
}
