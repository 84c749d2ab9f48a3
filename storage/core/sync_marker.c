#include "storage/core/sync_marker.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "proto/base/buffer.h"
#include "proto/base/file.h"

/* The file is the fields and their checksum. It fits in a sector, so a power cut cannot tear it. */
enum { FIELD_BYTES = 8, FILE_BYTES = sizeof(marker_t) + FIELD_BYTES, FILE_MAX_BYTES = 512 };

typedef union {
    marker_t marker;
    uint64_t fields[sizeof(marker_t) / FIELD_BYTES];
} fields_t;

static slice_t encode(const marker_t *marker, char place[FILE_BYTES]) {
    fields_t each = {*marker};
    for (size_t i = 0; i < COUNT_OF(each.fields); i++)
        big_endian_write(place + i * FIELD_BYTES, each.fields[i], FIELD_BYTES);
    big_endian_write(place + sizeof *marker, XXH3_64bits(place, sizeof *marker), FIELD_BYTES);
    return slice_at(place, FILE_BYTES);
}

static bool decode(slice_t content, marker_t *marker) {
    fields_t each;
    for (size_t i = 0; i < COUNT_OF(each.fields); i++)
        each.fields[i] =
            big_endian_read(slice_head(slice_skip(content, i * FIELD_BYTES), FIELD_BYTES));
    char proper[FILE_BYTES];
    if (!slice_equal(encode(&each.marker, proper), content))
        return false;
    *marker = each.marker;
    return true;
}

status_t marker_load(const char *path, marker_t *marker, problem_t *problem) {
    *marker = (marker_t){0};
    arena_t arena = {0};
    slice_t content;
    status_t status = file_read(&arena, path, FILE_MAX_BYTES, &content, problem);
    if (status == ST_OK ? !decode(content, marker) : access(path, R_OK) == 0)
        status = problem_set(problem, ST_CORRUPT, "%s is damaged", path);
    arena_free(&arena);
    return status;
}

int marker_create(const char *path, const marker_t *marker, problem_t *problem) {
    arena_t arena = {0};
    char place[FILE_BYTES];
    status_t status = marker_load(path, &(marker_t){0}, problem);
    if (status == ST_CORRUPT)
        path_move(path, arena_printf(&arena, "%s.damaged", path).ptr, problem);
    arena_free(&arena);
    if (status != ST_OK && file_replace(path, encode(marker, place), problem) != ST_OK)
        return -1;
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        file_failure(problem, "write", path, errno);
    marker_update(descriptor, marker);
    return descriptor;
}

void marker_update(int descriptor, const marker_t *marker) {
    char place[FILE_BYTES];
    if (descriptor >= 0)
        (void)!pwrite(descriptor, encode(marker, place).ptr, FILE_BYTES, 0);
}

const char *marker_copy_path(arena_t *arena, const char *data, const char *directory) {
    slice_t name = slice_skip(slice_of(directory), strlen(data) + 1);
    bool is_part_of_serve = name.len && strcmp(path_join(arena, data, name.ptr), directory) == 0;
    return is_part_of_serve ? arena_printf(arena, "%s/" MARKER_COPIES "/%s", data, name.ptr).ptr
                            : path_join(arena, directory, MARKER_COPIES);
}
