/* Prints every row of a stopped actor's database: its family, key and value, the last two in hex.
 */
#include <stdio.h>

#include "storage/analytics/totals.h"
#include "storage/core/view.h"

static void print_hex(slice_t bytes, char end) {
    for (size_t i = 0; i < bytes.len; i++) {
        putchar_unlocked("0123456789abcdef"[(uint8_t)bytes.ptr[i] >> 4]);
        putchar_unlocked("0123456789abcdef"[bytes.ptr[i] & 15]);
    }
    putchar_unlocked(end);
}

static status_t print_rows(const view_t *view) {
    static const char *const names[FAMILY_COUNT] = {"records", "derived", "log", "receipts"};
    for (family_t family = 0; family < FAMILY_COUNT; family++) {
        cursor_t *cursor = cursor_open(view, family, (key_range_t){0}, SCAN_FORWARD);
        for (slice_t key, value; cursor_next(cursor, &key, &value);) {
            printf("%s,", names[family]);
            print_hex(key, ',');
            print_hex(value, '\n');
        }
        TRY(cursor_close(&cursor));
    }
    return ST_OK;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: dump-store DATA_DIRECTORY\n");
        return 2;
    }
    arena_t arena = {0};
    problem_t problem;
    store_t *store = store_open_to_read(
        arguments[1], &(store_options_t){.cache_mb = 8, .merge = analytics_merge}, &problem);
    bool is_printed =
        store &&
        print_rows(&(view_t){.store = store, .arena = &arena, .problem = &problem}) == ST_OK;
    if (!is_printed)
        fprintf(stderr, "dump-store: %s\n", problem.detail);
    store_close(&store);
    arena_free(&arena);
    return !is_printed;
}
