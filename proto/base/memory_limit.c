#include "proto/base/memory_limit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/base/file.h"
#include "proto/base/memory.h"

typedef struct {
    const char *root;
    arena_t arena;
    size_t lowest;
} search_t;

static slice_t read_small_file(arena_t *arena, const char *path) {
    enum { MAX_BYTES = 16 * 1024 };
    slice_t content = {0};
    file_read(arena, path, MAX_BYTES, &content, &(problem_t){0});
    return content;
}

static bool list_has(slice_t list, const char *item) {
    while (list.len)
        if (slice_is(slice_cut(&list, ','), item))
            return true;
    return false;
}

/* The lines are NUMBER:CONTROLLERS:PATH, and that of version 2 names no controller. */
static slice_t own_group(search_t *self, bool is_version_2) {
    slice_t lines = read_small_file(
        &self->arena, arena_printf(&self->arena, "%s/proc/self/cgroup", self->root).ptr);
    while (lines.len) {
        slice_t line = slice_cut(&lines, '\n');
        slice_cut(&line, ':');
        slice_t controllers = slice_cut(&line, ':');
        if (is_version_2 ? !controllers.len : list_has(controllers, "memory"))
            return line;
    }
    return (slice_t){0};
}

/* Takes the number after `label` in one of a group's files. Version 2 writes "max" for none. */
static void take_limit(search_t *self, slice_t group, const char *file, const char *label) {
    slice_t lines = read_small_file(
        &self->arena,
        arena_printf(&self->arena, "%s%.*s/%s", self->root, SLICE_ARG(group), file).ptr);
    while (lines.len) {
        slice_t line = slice_cut(&lines, '\n');
        uint64_t bytes;
        if (slice_starts_with(line, slice_of(label)) &&
            slice_to_u64(slice_skip(line, strlen(label)), &bytes))
            self->lowest = MIN(self->lowest, bytes);
    }
}

/* `top` is the group that is mounted at `mount_point`, which in a container is often its own. */
static void search_groups(search_t *self, slice_t top, slice_t mount_point, bool is_version_2) {
    slice_t path = own_group(self, is_version_2);
    if (!slice_is(top, "/"))
        path = slice_skip(path, slice_starts_with(path, top) ? top.len : path.len);
    slice_t group = arena_printf(&self->arena, "%.*s%.*s", SLICE_ARG(mount_point), SLICE_ARG(path));
    /* This includes the groups above the mounted one, which version 2 does not show. */
    if (!is_version_2)
        take_limit(self, group, "memory.stat", "hierarchical_memory_limit ");
    for (size_t len = group.len; len && len >= mount_point.len; len--) {
        if (len < group.len && group.ptr[len] != '/')
            continue;
        take_limit(self, slice_head(group, len),
                   is_version_2 ? "memory.max" : "memory.limit_in_bytes", "");
        if (is_version_2)
            take_limit(self, slice_head(group, len), "memory.high", "");
    }
}

/* A line is: ID PARENT DEVICE TOP MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static void search_mount(search_t *self, slice_t line) {
    for (int skipped = 0; skipped < 3; skipped++)
        slice_cut(&line, ' ');
    slice_t top = slice_cut(&line, ' '), mount_point = slice_cut(&line, ' ');
    while (line.len && !slice_is(slice_cut(&line, ' '), "-"))
        continue;
    slice_t type = slice_cut(&line, ' ');
    slice_cut(&line, ' ');
    if (slice_is(type, "cgroup2") || (slice_is(type, "cgroup") && list_has(line, "memory")))
        search_groups(self, top, mount_point, slice_is(type, "cgroup2"));
}

memory_limit_t memory_limit_find(const char *root) {
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize();
    search_t search = {root, .lowest = machine};
    FILE *mounts = fopen(arena_printf(&search.arena, "%s/proc/self/mountinfo", root).ptr, "re");
    char *line = NULL;
    for (size_t capacity = 0; mounts && getline(&line, &capacity, mounts) > 0;)
        search_mount(&search, slice_trim(slice_of(line)));
    if (mounts)
        (void)fclose(mounts);
    free(line);
    arena_free(&search.arena);
    return (memory_limit_t){machine, search.lowest < machine ? search.lowest : 0};
}

size_t memory_resident_bytes(void) {
    enum { MAX_BYTES = 256 };
    arena_t arena = {0};
    slice_t counts = {0};
    uint64_t pages;
    file_read(&arena, "/proc/self/statm", MAX_BYTES, &counts, &(problem_t){0});
    slice_cut(&counts, ' ');
    bool is_known = slice_to_u64(slice_cut(&counts, ' '), &pages);
    arena_free(&arena);
    return is_known ? pages * (size_t)getpagesize() : 0;
}
