#include "targets.h"

enum { MAX_ITEMS = 4, LONG_TEXT_BYTES = 3000 };

uint8_t take_byte(slice_t *input) {
    uint8_t byte = input->len ? (uint8_t)input->ptr[0] : 0;
    *input = slice_skip(*input, 1);
    return byte;
}

static slice_t take_bytes(slice_t *input, size_t len) {
    slice_t bytes = slice_head(*input, len);
    *input = slice_skip(*input, len);
    return bytes;
}

static uint64_t generate_number(slice_t *input) {
    const uint64_t edges[] = {1023,       1024,
                              302,        UINT32_MAX,
                              INT64_MAX,  (uint64_t)INT64_MIN,
                              UINT64_MAX, UINT64_C(1893456000000)};
    uint8_t choice = take_byte(input);
    if (choice < 192)
        return choice % 4;
    return choice < 240 ? edges[choice % COUNT_OF(edges)] : big_endian_read(take_bytes(input, 8));
}

static slice_t generate_text(arena_t *arena, slice_t *input) {
    static const char *const usual[] = {"",
                                        "default",
                                        "a",
                                        "A",
                                        "https://example.com/",
                                        "go.example",
                                        "country",
                                        "DE",
                                        "tcp://host.example:1"};
    uint8_t choice = take_byte(input);
    if (choice < 180)
        return slice_of(usual[choice % COUNT_OF(usual)]);
    if (choice < 250)
        return take_bytes(input, take_byte(input));
    size_t len = (size_t)take_byte(input) * LONG_TEXT_BYTES / UINT8_MAX;
    return slice_at(memset(arena_alloc(arena, len + 1), take_byte(input), len), len);
}

/* NOLINTNEXTLINE(misc-no-recursion): record types nest only a few levels. */
static void fill(arena_t *arena, const codec_type_t *type, char *value, slice_t *input) {
    if (type->kind == CODEC_U64 || type->kind == CODEC_I64) {
        *(uint64_t *)value = generate_number(input);
    } else if (type->kind == CODEC_FLAG) {
        *(bool *)value = take_byte(input) & 1;
    } else if (type->kind == CODEC_TEXT || type->kind == CODEC_BYTES) {
        *(slice_t *)value = generate_text(arena, input);
    } else if (type->kind == CODEC_LIST) {
        size_t count = take_byte(input) % (MAX_ITEMS + 1);
        char *items = arena_alloc(arena, count * type->item->size);
        for (size_t i = 0; i < count; i++)
            fill(arena, type->item, items + i * type->item->size, input);
        memcpy(value, &(u64_list_t){(uint64_t *)items, count}, sizeof(u64_list_t));
    } else {
        for (size_t i = 0; i < type->field_count; i++)
            fill(arena, type->fields[i].type, value + type->fields[i].offset, input);
    }
}

void *generate(arena_t *arena, const codec_type_t *type, slice_t *input) {
    char *value = arena_alloc(arena, type->size);
    fill(arena, type, value, input);
    return value;
}
