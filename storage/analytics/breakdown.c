/* In packed form, each share is a length byte, the name, a width byte, and the count in that width.
 * This is not msgpack, because a year of stats reads a hundred thousand shares and decoding them as
 * records takes too long. */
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

static inline bool take_share(slice_t *rest, share_t *share) {
    slice_t count;
    if (!take_counted(rest, &share->name) || !take_counted(rest, &count))
        return false;
    share->clicks = 0;
    for (size_t i = 0; i < count.len; i++)
        share->clicks = share->clicks << 8 | (uint8_t)count.ptr[i];
    return true;
}

void breakdown_add_packed(breakdown_t *self, arena_t *arena, slice_t packed) {
    for (share_t share; take_share(&packed, &share);)
        breakdown_add(self, arena, share.name, share.clicks);
}

static bool is_capital(char c) {
    return c >= 'A' && c <= 'Z';
}

void country_sums_add(country_sums_t *self, arena_t *arena, slice_t packed) {
    for (share_t share; take_share(&packed, &share);) {
        const char *name = share.name.ptr;
        if (share.name.len == 2 && is_capital(name[0]) && is_capital(name[1]))
            self->by_letters[name[0] - 'A'][name[1] - 'A'] += share.clicks;
        else
            breakdown_add(&self->others, arena, share.name, share.clicks);
    }
}

share_list_t country_sums_finish(country_sums_t *self, arena_t *arena) {
    for (int first = 0; first < LETTERS; first++) {
        for (int second = 0; second < LETTERS; second++) {
            char name[] = {(char)('A' + first), (char)('A' + second)};
            if (self->by_letters[first][second])
                breakdown_add(&self->others, arena, slice_at(name, sizeof name),
                              self->by_letters[first][second]);
        }
    }
    return breakdown_shares(&self->others, arena, SIZE_MAX);
}

static int largest_first(const void *left, const void *right) {
    const share_t *a = left, *b = right;
    if (a->clicks != b->clicks)
        return a->clicks > b->clicks ? -1 : 1;
    return slice_compare(a->name, b->name);
}

/* Most lists are so short that qsort takes longer to start than to sort them. */
static void sort_shares(share_t *shares, size_t count) {
    enum { SHORT = 24 };
    if (count > SHORT) {
        qsort(shares, count, sizeof *shares, largest_first);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        share_t share = shares[i];
        size_t at = i;
        for (; at && largest_first(&share, &shares[at - 1]) < 0; at--)
            shares[at] = shares[at - 1];
        shares[at] = share;
    }
}

/* Returns a lower bound on the `most` largest counts, so that the long tail need not be sorted. */
static uint64_t least_of_largest(const breakdown_t *self, size_t most) {
    if (self->clicks.count <= most)
        return 0;
    size_t with_top_bit[64] = {0}, larger = 0;
    for (size_t i = 0; i < self->clicks.count; i++)
        with_top_bit[63 - __builtin_clzll(self->clicks.items[i] | 1)]++;
    for (unsigned bit = 63; bit > 0; bit--) {
        larger += with_top_bit[bit];
        if (larger >= most)
            return UINT64_C(1) << bit;
    }
    return 0;
}

share_list_t breakdown_shares(const breakdown_t *self, arena_t *arena, size_t most) {
    uint64_t least = least_of_largest(self, most);
    share_t *shares = ARENA_ARRAY(arena, share_t, self->clicks.count);
    size_t count = 0;
    for (size_t i = 0; i < self->clicks.count; i++)
        if (self->clicks.items[i] >= least)
            shares[count++] = (share_t){self->names.items[i], self->clicks.items[i]};
    sort_shares(shares, count);
    return (share_list_t){shares, count < most ? count : most};
}

static slice_t pack_shares(share_list_t shares, arena_t *arena) {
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

slice_t breakdown_pack(const breakdown_t *self, arena_t *arena, size_t most) {
    return pack_shares(breakdown_shares(self, arena, most), arena);
}

slice_t breakdown_of_one(arena_t *arena, slice_t name) {
    return pack_shares((share_list_t){&(share_t){slice_head(name, UINT8_MAX), 1}, 1}, arena);
}

slice_t breakdown_top(slice_t packed) {
    for (share_t share; take_share(&packed, &share);)
        if (share.name.len)
            return share.name;
    return (slice_t){0};
}
