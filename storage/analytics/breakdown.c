/* Packed, each share is a byte of length, the name, a byte of width, and the count in that width. A
 * year of stats reads a hundred thousand of them, which as msgpack records takes too long. */
#include "storage/analytics/breakdown.h"

#include <stdlib.h>

void breakdown_add(breakdown_t *self, arena_t *arena, slice_t name, uint64_t clicks) {
    size_t number = interner_add(&self->names, arena, slice_head(name, UINT8_MAX));
    if (number == self->clicks.count)
        LIST_ADD(arena, self->clicks) = 0;
    self->clicks.items[number] += clicks;
}

static bool take_counted(slice_t *rest, slice_t *bytes) {
    if (!rest->len || (uint8_t)rest->ptr[0] >= rest->len)
        return false;
    *bytes = slice_at(rest->ptr + 1, (uint8_t)rest->ptr[0]);
    *rest = slice_skip(*rest, 1 + bytes->len);
    return true;
}

static bool take_share(slice_t *rest, share_t *share) {
    slice_t count;
    if (!take_counted(rest, &share->name) || !take_counted(rest, &count))
        return false;
    share->clicks = big_endian_read(slice_head(count, sizeof share->clicks));
    return true;
}

void breakdown_add_packed(breakdown_t *self, arena_t *arena, slice_t packed) {
    for (share_t share; take_share(&packed, &share);)
        breakdown_add(self, arena, share.name, share.clicks);
}

static int largest_first(const void *left, const void *right) {
    const share_t *a = left, *b = right;
    if (a->clicks != b->clicks)
        return a->clicks > b->clicks ? -1 : 1;
    return slice_compare(a->name, b->name);
}

share_list_t breakdown_shares(const breakdown_t *self, arena_t *arena, size_t most) {
    size_t count = self->clicks.count;
    share_t *shares = ARENA_ARRAY(arena, share_t, count);
    for (size_t i = 0; i < count; i++)
        shares[i] = (share_t){self->names.items[i], self->clicks.items[i]};
    if (count > 1)
        qsort(shares, count, sizeof *shares, largest_first);
    return (share_list_t){shares, count < most ? count : most};
}

slice_t breakdown_pack(const breakdown_t *self, arena_t *arena, size_t most) {
    share_list_t shares = breakdown_shares(self, arena, most);
    size_t room = 0;
    for (size_t i = 0; i < shares.count; i++)
        room += 2 + shares.items[i].name.len + sizeof(uint64_t);
    char *packed = arena_alloc(arena, room), *end = packed;
    for (const share_t *share = shares.items; share < shares.items + shares.count; share++) {
        size_t width = (size_t)(64 - __builtin_clzll(share->clicks | 1) + 7) / 8;
        *end++ = (char)share->name.len;
        end = slice_copy_to(end, share->name);
        *end++ = (char)width;
        big_endian_write(end, share->clicks, width);
        end += width;
    }
    return slice_at(packed, (size_t)(end - packed));
}

slice_t breakdown_top(slice_t packed) {
    for (share_t share; take_share(&packed, &share);)
        if (share.name.len)
            return share.name;
    return (slice_t){0};
}
