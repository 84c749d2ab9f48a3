#include "storage/backup/removals.h"

#define AS_ROW(id, name, effect) {name, effect},
static const struct { const char *name, *effect; } kinds[] = {REMOVAL_KINDS(AS_ROW)};

const char *removal_name(removal_kind_t kind) {
    return kinds[kind].name;
}

const char *removal_effect(removal_kind_t kind) {
    return kinds[kind].effect;
}

static status_t refuse_name(removals_t *self, slice_t name, problem_t *problem) {
    slice_t known = {0};
    for (removal_kind_t kind = REMOVAL_RESERVATION + 1; kind < REMOVAL_KIND_COUNT; kind++)
        known = arena_printf(self->arena, "%.*s%s%s", SLICE_ARG(known), known.len ? ", " : "",
                             kinds[kind].name);
    return problem_set(problem, ST_BAD_REQUEST, "--undo takes %s; not \"%.*s\"", known.ptr,
                       SLICE_ARG(name));
}

status_t removals_undo(removals_t *self, slice_t names, problem_t *problem) {
    while (names.len) {
        slice_t name = slice_trim(slice_cut(&names, ','));
        removal_kind_t kind = 0;
        while (kind < REMOVAL_KIND_COUNT && !slice_equal_nocase(name, slice_of(kinds[kind].name)))
            kind++;
        if (kind == REMOVAL_KIND_COUNT)
            return refuse_name(self, name, problem);
        if (kind == REMOVAL_RESERVATION)
            return problem_set(problem, ST_BAD_REQUEST,
                               "--undo cannot leave out reservations: a code that was given out "
                               "may be in print, and must never lead to another link");
        self->undoes_any = self->kinds[kind].is_undone = true;
    }
    return ST_OK;
}

bool removals_admit(removals_t *self, removal_kind_t kind, slice_t subject) {
    removal_count_t *counted = &self->kinds[kind];
    if (!counted->is_undone && counted->count++ < REMOVALS_LISTED)
        LIST_ADD(self->arena, counted->listed) = arena_copy(self->arena, subject);
    return !counted->is_undone;
}
