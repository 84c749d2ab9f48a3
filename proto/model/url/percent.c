#include "proto/model/url/percent.h"

static slice_t decode(arena_t *arena, slice_t text, bool plus_is_space) {
    if (!slice_has(text, '%') && !(plus_is_space && slice_has(text, '+')))
        return text;
    char *decoded = arena_alloc(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '%' && i + 2 < text.len) {
            int high = ascii_hex_value(text.ptr[i + 1]);
            int low = ascii_hex_value(text.ptr[i + 2]);
            if (high >= 0 && low >= 0) {
                c = (char)(high * 16 + low);
                i += 2;
            }
        } else if (c == '+' && plus_is_space) {
            c = ' ';
        }
        decoded[len++] = c;
    }
    return slice_at(decoded, len);
}

slice_t percent_decode(arena_t *arena, slice_t text) {
    return decode(arena, text, false);
}

slice_t percent_decode_form(arena_t *arena, slice_t text) {
    return decode(arena, text, true);
}

char *percent_write_byte(char *place, char byte) {
    static const char digits[] = "0123456789ABCDEF";
    place[0] = '%';
    place[1] = digits[(uint8_t)byte / 16];
    place[2] = digits[(uint8_t)byte % 16];
    return place + PERCENT_BYTE_LENGTH;
}

slice_t percent_encode(arena_t *arena, slice_t text, const char *also_keep) {
    slice_t kept = slice_of(also_keep);
    char *encoded = arena_alloc(arena, PERCENT_BYTE_LENGTH * text.len + 1);
    char *end = encoded;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (ascii_is_letter(c) || ascii_is_digit(c) || slice_has(SLICE("-._~"), c) ||
            slice_has(kept, c))
            *end++ = c;
        else
            end = percent_write_byte(end, c);
    }
    return slice_at(encoded, (size_t)(end - encoded));
}
