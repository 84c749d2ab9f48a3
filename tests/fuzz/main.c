#include <stdio.h>
#include <stdlib.h>

#include "proto/base/log.h"
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len);

typedef void target_fn(arena_t *arena, slice_t input);

static target_fn *choose_target(void) {
#define AS_CHOICE(name)                                                                            \
    if (slice_is(slice_of(getenv("FUZZ_TARGET")), #name))                                          \
        return fuzz_##name;
    TARGETS(AS_CHOICE)
#define AS_WORD(name) " " #name
    fputs("FUZZ_TARGET must be one of:" TARGETS(AS_WORD) "\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len) {
    static target_fn *target;
    if (!target) {
        target = choose_target();
        log_set_level("error");
    }
    arena_t arena = {0};
    target(&arena, slice_at(bytes, len));
    arena_free(&arena);
    return 0;
}
