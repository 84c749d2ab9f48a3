#include "proto/codec/msgpack_guard.h"

#include "proto/base/buffer.h"

/* What follows a first byte: a big-endian count of `count_bytes`, then `fixed` bytes, then for each
 * of the count either one byte or `values_each` values. */
typedef struct {
    uint8_t count_bytes, fixed, values_each;
} layout_t;

enum { FIRST_LISTED = 0xc0, NEVER_USED = 0xc1, FIRST_NEGATIVE = 0xe0 };

/* clang-format off */
static const layout_t layouts[FIRST_NEGATIVE - FIRST_LISTED] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};
/* clang-format on */

bool msgpack_is_safe(slice_t bytes) {
    uint64_t announced = 1;
    for (uint64_t seen = 0; seen < announced; seen++) {
        if (bytes.len == 0 || (uint8_t)bytes.ptr[0] == NEVER_USED)
            return false;
        uint8_t first = (uint8_t)bytes.ptr[0];
        uint64_t width = 1;
        if (first >= FIRST_LISTED && first < FIRST_NEGATIVE) {
            layout_t layout = layouts[first - FIRST_LISTED];
            uint64_t count = big_endian_read(slice_head(slice_skip(bytes, 1), layout.count_bytes));
            width += layout.count_bytes + layout.fixed + (layout.values_each ? 0 : count);
            announced += count * layout.values_each;
        } else if ((first & 0xe0) == 0xa0) { /* fixstr */
            width += first & 0x1fU;
        } else if ((first & 0xe0) == 0x80) { /* fixmap, fixarray */
            announced += (uint64_t)(first & 0x0fU) * (first & 0x10 ? 1 : 2);
        }
        if (width > bytes.len || announced > MSGPACK_MAX_VALUES)
            return false;
        bytes = slice_skip(bytes, width);
    }
    return bytes.len == 0;
}
