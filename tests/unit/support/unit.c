#include "support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char root[] = "/tmp/shortwire-unit-XXXXXX";

arena_t *unit_arena(void) {
    static arena_t arena;
    return &arena;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *unit_directory(void) {
    static int made;
    if (made++ == 0) {
        assert_non_null(mkdtemp(root));
        assert_int_equal(atexit(remove_root), 0);
    }
    const char *path = arena_printf(unit_arena(), "%s/%d", root, made).ptr;
    assert_int_equal(mkdir(path, 0700), 0);
    return path;
}

const char *unit_outside_data(const char *relative_path) {
    const char *cases = getenv("SHORTWIRE_CASES");
    const char *path = arena_printf(unit_arena(), "%s/%s",
                                    cases ? cases : SOURCE_ROOT "/../shared/cases", relative_path)
                           .ptr;
    if (access(path, R_OK) == 0)
        return path;
    print_message("outside test data is absent: %s\n", path);
    return NULL;
}
