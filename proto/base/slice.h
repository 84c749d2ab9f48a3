/* A view of bytes that someone else owns. It has no terminator and dies with its buffer. */
#ifndef PROTO_BASE_SLICE_H
#define PROTO_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *ptr; /* may be NULL when len is 0 */
    size_t len;
} slice_t;

/* For string literals only. */
#define SLICE(literal) ((slice_t){"" literal, sizeof(literal) - 1})
/* The arguments of a "%.*s". */
#define SLICE_ARG(slice) (int)(slice).len, ((slice).ptr ? (slice).ptr : "")

static inline slice_t slice_of(const char *text) {
    return (slice_t){text, text ? strlen(text) : 0};
}

static inline slice_t slice_at(const void *bytes, size_t len) {
    return (slice_t){bytes, len};
}

static inline bool slice_equal(slice_t a, slice_t b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool slice_is(slice_t slice, const char *text) {
    return slice_equal(slice, slice_of(text));
}

/* The first `len` bytes, or all when there are fewer. */
static inline slice_t slice_head(slice_t slice, size_t len) {
    return (slice_t){slice.ptr, len < slice.len ? len : slice.len};
}

/* What follows the first `len` bytes. */
static inline slice_t slice_skip(slice_t slice, size_t len) {
    if (len > slice.len)
        len = slice.len;
    return len ? (slice_t){slice.ptr + len, slice.len - len} : slice;
}

static inline bool slice_starts_with(slice_t slice, slice_t prefix) {
    return slice_equal(slice_head(slice, prefix.len), prefix);
}

static inline bool slice_ends_with(slice_t slice, slice_t suffix) {
    return slice.len >= suffix.len &&
           slice_equal(slice_skip(slice, slice.len - suffix.len), suffix);
}

static inline bool slice_has(slice_t slice, char byte) {
    return slice.len && memchr(slice.ptr, byte, slice.len);
}

static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c) {
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static inline bool ascii_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Ignores ASCII case. */
static inline bool slice_equal_nocase(slice_t a, slice_t b) {
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (a.ptr[i] != b.ptr[i] && ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i]))
            return false;
    return true;
}

/* Without leading and trailing ASCII white space. */
static inline slice_t slice_trim(slice_t slice) {
    while (slice.len && ascii_is_space(slice.ptr[0]))
        slice = slice_skip(slice, 1);
    while (slice.len && ascii_is_space(slice.ptr[slice.len - 1]))
        slice.len--;
    return slice;
}

/* Takes the bytes that `accepts` off the start of `rest`, and returns them. */
static inline slice_t slice_take_while(slice_t *rest, bool (*accepts)(char)) {
    slice_t taken = {rest->ptr, 0};
    while (taken.len < rest->len && accepts(rest->ptr[taken.len]))
        taken.len++;
    *rest = slice_skip(*rest, taken.len);
    return taken;
}

/* The value of a hexadecimal digit, or -1. */
int ascii_hex_value(char c);

/* Orders bytewise, like memcmp. */
int slice_compare(slice_t a, slice_t b);
bool slice_contains(slice_t haystack, slice_t needle);
/* Returns what precedes the first `separator` (or everything) and leaves what follows in `rest`. */
slice_t slice_cut(slice_t *rest, char separator);
/* Decimal digits only; false when there are none or they overflow. */
bool slice_to_u64(slice_t slice, uint64_t *value);
/* Exactly sixteen hex digits, as members and deployments are named. */
bool slice_to_id(slice_t slice, uint64_t *id);
/* How many bytes at the start are ASCII, in whole steps of eight, for a check to skip. */
size_t slice_ascii_words(slice_t slice);
bool slice_is_utf8(slice_t slice);
/* Copies to a place that the caller knows to be large enough; returns the end of the copy. */
char *slice_copy_to(char *place, slice_t slice);

#endif
