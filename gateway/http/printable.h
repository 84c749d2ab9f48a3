/* Finds the end of plain text eight bytes at a time, as every byte of every header passes here. */
#ifndef GATEWAY_HTTP_PRINTABLE_H
#define GATEWAY_HTTP_PRINTABLE_H

#include <endian.h>

#include "proto/base/slice.h"

/* How many of the first bytes are from the space to the tilde. */
static inline size_t printable_prefix(slice_t text) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    size_t len = 0;
    for (uint64_t word; len + sizeof word <= text.len; len += sizeof word) {
        memcpy(&word, text.ptr + len, sizeof word);
        word = le64toh(word);
        /* The top bit of each byte outside that range. Carries can only mark later bytes. */
        uint64_t marks = ((word - ones * ' ') | (word + ones)) & ones << 7;
        if (marks)
            return len + (size_t)__builtin_ctzll(marks) / 8;
    }
    while (len < text.len && text.ptr[len] >= ' ' && text.ptr[len] <= '~')
        len++;
    return len;
}

#endif
