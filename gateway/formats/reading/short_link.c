#include "gateway/formats/reading/short_link.h"

#include "proto/model/url/percent.h"

static slice_t code_of_path(arena_t *arena, slice_t path) {
    path = slice_skip(path, slice_starts_with(path, SLICE("/")));
    path.len -= slice_ends_with(path, SLICE("/"));
    return percent_decode(arena, path);
}

short_link_t short_link_split(arena_t *arena, slice_t text) {
    bool has_scheme = slice_contains(text, SLICE("://"));
    if (has_scheme) {
        slice_cut(&text, ':');
        text = slice_skip(text, 2);
    }
    slice_t path = text, host = slice_cut(&path, '/');
    if (!has_scheme && !slice_has(host, '.') && !slice_has(host, ':'))
        return (short_link_t){.code = code_of_path(arena, text)};
    return (short_link_t){host, code_of_path(arena, path)};
}

short_link_t short_link_of_code(arena_t *arena, slice_t text) {
    if (slice_contains(text, SLICE("://")))
        return short_link_split(arena, text);
    return (short_link_t){.code = code_of_path(arena, text)};
}
