#include "proto/model/links/link_name.h"

#include "proto/model/links/code.h"

static bool fits_key(slice_t text, size_t max_bytes) {
    return text.len <= max_bytes && !slice_has(text, '\0');
}

status_t link_name_check(const link_name_t *self, problem_t *problem) {
    if (self->code.len && fits_key(self->code, CODE_MAX_BYTES) &&
        fits_key(self->domain, DOMAIN_MAX_BYTES))
        return ST_OK;
    return problem_set(problem, ST_BAD_REQUEST,
                       "the code or domain is empty, too long or holds a NUL");
}

slice_t link_name_in_words(arena_t *arena, const link_name_t *name) {
    return arena_printf(arena, "%.*s%s%.*s", SLICE_ARG(name->domain), name->domain.len ? "/" : "",
                        SLICE_ARG(name->code));
}
