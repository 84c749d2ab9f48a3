#include "proto/base/slice.h"

#include <utf8proc.h>

int ascii_hex_value(char c) {
    if (ascii_is_digit(c))
        return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

int slice_compare(slice_t a, slice_t b) {
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool slice_contains(slice_t haystack, slice_t needle) {
    return needle.len == 0 ||
           (haystack.len && memmem(haystack.ptr, haystack.len, needle.ptr, needle.len));
}

slice_t slice_cut(slice_t *rest, char separator) {
    const char *found = rest->len ? memchr(rest->ptr, separator, rest->len) : NULL;
    slice_t head = found ? slice_head(*rest, (size_t)(found - rest->ptr)) : *rest;
    *rest = slice_skip(*rest, head.len + 1);
    return head;
}

bool slice_to_u64(slice_t slice, uint64_t *value) {
    uint64_t total = 0;
    for (size_t i = 0; i < slice.len; i++)
        if (!ascii_is_digit(slice.ptr[i]) || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, slice.ptr[i] - '0', &total))
            return false;
    *value = total;
    return slice.len > 0;
}

bool slice_to_id(slice_t slice, uint64_t *id) {
    *id = 0;
    for (size_t i = 0; i < slice.len; i++) {
        int digit = ascii_hex_value(slice.ptr[i]);
        if (digit < 0)
            return false;
        *id = *id << 4 | (uint64_t)digit;
    }
    return slice.len == 2 * sizeof *id;
}

size_t slice_ascii_words(slice_t slice) {
    size_t len = 0;
    for (uint64_t word; slice.len - len >= sizeof word; len += sizeof word) {
        memcpy(&word, slice.ptr + len, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    return len;
}

bool slice_is_utf8(slice_t slice) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)slice.ptr;
    for (size_t i = slice_ascii_words(slice); i < slice.len;) {
        if (bytes[i] < 0x80) {
            i++;
            continue;
        }
        utf8proc_int32_t point;
        utf8proc_ssize_t width =
            utf8proc_iterate(bytes + i, (utf8proc_ssize_t)(slice.len - i), &point);
        if (width <= 0)
            return false;
        i += (size_t)width;
    }
    return true;
}

char *slice_copy_to(char *place, slice_t slice) {
    if (slice.len)
        memcpy(place, slice.ptr, slice.len);
    return place + slice.len;
}
