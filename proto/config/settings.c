#include "proto/config/settings.h"

#include <inttypes.h>

#include "proto/base/file.h"
#include "proto/base/memory.h"
#include "proto/base/spelling.h"

enum { CONFIG_MAX_BYTES = 256 * 1024 };

typedef enum { KIND_TEXT, KIND_TEXTS, KIND_CHOICE, KIND_NUMBER } kind_t;

typedef struct {
    const char *name;
    kind_t kind;
    unsigned roles;
    size_t offset;
    const char *placeholder, *help, *preset;
    int64_t min, max;
} row_t;

#define ROW(name, kind, roles, ...) {#name, kind, roles, offsetof(settings_t, name), __VA_ARGS__},
#define AS_TEXT(name, roles, hint, preset, help)                                                   \
    ROW(name, KIND_TEXT, roles, hint, help, preset, 0, 0)
#define AS_TEXTS(name, roles, hint, help) ROW(name, KIND_TEXTS, roles, hint, help, "", 0, 0)
#define AS_CHOICE(name, roles, hint, preset, help)                                                 \
    ROW(name, KIND_CHOICE, roles, hint, help, preset, 0, 0)
#define AS_NUMBER(name, roles, hint, preset, min, max, help)                                       \
    ROW(name, KIND_NUMBER, roles, hint, help, #preset, min, max)
static const row_t rows[] = {SETTINGS(AS_TEXT, AS_TEXTS, AS_CHOICE, AS_NUMBER)};

/* Strongest first, the order in which they are read. */
typedef enum { UNSET, FROM_FLAG, FROM_ENVIRONMENT, FROM_FILE } source_t;

typedef struct {
    settings_t *settings;
    arena_t *arena;
    unsigned roles;
    source_t sources[COUNT_OF(rows)];
    problem_t *problem;
} loader_t;

static bool applies(const row_t *row, unsigned roles) {
    return (row->roles & roles) && !(roles == FOR_ALL && (row->roles & FOR_JOINERS));
}

/* Lower case with hyphens, whichever way it was written. */
static slice_t flag_form(arena_t *arena, slice_t name) {
    char *form = arena_alloc(arena, name.len + 1);
    for (size_t i = 0; i < name.len; i++)
        form[i] = (char)(name.ptr[i] == '_' ? '-' : ascii_lower(name.ptr[i]));
    return (slice_t){form, name.len};
}

static const row_t *find(arena_t *arena, slice_t name) {
    slice_t wanted = flag_form(arena, name);
    for (const row_t *row = rows; row < rows + COUNT_OF(rows); row++)
        if (slice_equal(wanted, flag_form(arena, slice_of(row->name))))
            return row;
    return NULL;
}

static status_t unknown(loader_t *loader, const char *what, const char *dashes, slice_t name) {
    suggestion_t suggestion = {.typed = flag_form(loader->arena, name)};
    for (const row_t *row = rows; row < rows + COUNT_OF(rows); row++)
        if (applies(row, loader->roles))
            suggestion_offer(&suggestion, flag_form(loader->arena, slice_of(row->name)).ptr);
    if (suggestion.best)
        return problem_set(loader->problem, ST_BAD_REQUEST, "unknown %s %s%.*s; did you mean %s%s?",
                           what, dashes, SLICE_ARG(name), dashes, suggestion.best);
    return problem_set(loader->problem, ST_BAD_REQUEST, "unknown %s %s%.*s; --help lists them",
                       what, dashes, SLICE_ARG(name));
}

static status_t store(settings_t *self, const row_t *row, const char *value, problem_t *problem) {
    void *place = (char *)self + row->offset;
    if (row->kind == KIND_NUMBER && strcmp(row->preset, "auto") == 0 &&
        strcmp(value, "auto") == 0) {
        *(int64_t *)place = SETTING_AUTO;
        return ST_OK;
    }
    if (row->kind == KIND_NUMBER) {
        uint64_t number;
        if (!slice_to_u64(slice_of(value), &number) || number < (uint64_t)row->min ||
            number > (uint64_t)row->max)
            return problem_set(problem, ST_BAD_REQUEST,
                               "must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                               row->min, row->max, value);
        *(int64_t *)place = (int64_t)number;
        return ST_OK;
    }
    if (row->kind == KIND_TEXTS) {
        setting_texts_t *texts = place;
        if (texts->count == SETTING_MAX_REPEATS)
            return problem_set(problem, ST_BAD_REQUEST, "may be given at most %d times",
                               SETTING_MAX_REPEATS);
        if (value[0])
            texts->items[texts->count++] = value;
        return ST_OK;
    }
    bool allowed = row->kind == KIND_TEXT;
    for (slice_t choices = slice_of(row->placeholder); !allowed && choices.len;)
        allowed = slice_is(slice_cut(&choices, '|'), value);
    if (!allowed)
        return problem_set(problem, ST_BAD_REQUEST, "must be one of %s, not \"%s\"",
                           row->placeholder, value);
    *(const char **)place = value;
    return ST_OK;
}

static status_t assign(loader_t *loader, const row_t *row, source_t source, slice_t written_as,
                       slice_t value) {
    source_t *current = &loader->sources[row - rows];
    if (!applies(row, loader->roles) || (*current != UNSET && *current != source))
        return ST_OK;
    *current = source;
    /* A variable cannot be repeated, so lists may also be separated by commas. */
    do {
        slice_t item = slice_cut(&value, row->kind == KIND_TEXTS ? ',' : '\0');
        if (row->kind == KIND_TEXTS)
            item = slice_trim(item);
        if (store(loader->settings, row, arena_string(loader->arena, item), loader->problem))
            return problem_set(loader->problem, ST_BAD_REQUEST, "%.*s %s", SLICE_ARG(written_as),
                               loader->problem->detail);
    } while (value.len);
    return ST_OK;
}

static status_t load_flags(loader_t *loader, char *const *flags) {
    for (; *flags; flags++) {
        slice_t value = slice_of(*flags);
        if (!slice_starts_with(value, SLICE("--")))
            return problem_set(loader->problem, ST_BAD_REQUEST,
                               "unexpected argument \"%s\"; flags start with --", *flags);
        bool has_value = slice_has(value, '=');
        slice_t flag = slice_cut(&value, '=');
        const row_t *row = find(loader->arena, slice_skip(flag, 2));
        if (!row)
            return unknown(loader, "flag", "--", slice_skip(flag, 2));
        if (!applies(row, loader->roles))
            return problem_set(loader->problem, ST_BAD_REQUEST,
                               "%.*s does not apply to this command; --help lists what does",
                               SLICE_ARG(flag));
        if (!has_value) {
            value = slice_of(*++flags);
            if (!value.ptr || slice_starts_with(value, SLICE("--")))
                return problem_set(loader->problem, ST_BAD_REQUEST, "%.*s needs a value: %s",
                                   SLICE_ARG(flag), row->placeholder);
        }
        TRY(assign(loader, row, FROM_FLAG, flag, value));
    }
    return ST_OK;
}

/* Unknown variables are ignored, because our other programs and versions share the prefix. */
static status_t load_environment(loader_t *loader, char *const *environment) {
    const slice_t prefix = SLICE("SHORTWIRE_");
    for (; *environment; environment++) {
        slice_t value = slice_of(*environment);
        slice_t variable = slice_cut(&value, '=');
        if (!slice_starts_with(variable, prefix) || value.len == 0)
            continue;
        const row_t *row = find(loader->arena, slice_skip(variable, prefix.len));
        if (row)
            TRY(assign(loader, row, FROM_ENVIRONMENT, variable, value));
    }
    return ST_OK;
}

static status_t load_line(loader_t *loader, slice_t line) {
    if (line.len == 0 || line.ptr[0] == '#')
        return ST_OK;
    if (!slice_has(line, '='))
        return problem_set(loader->problem, ST_BAD_REQUEST, "expected name = value");
    slice_t name = slice_trim(slice_cut(&line, '='));
    slice_t value = slice_trim(line);
    if (value.len >= 2 && value.ptr[0] == '"' && value.ptr[value.len - 1] == '"')
        value = slice_at(value.ptr + 1, value.len - 2);
    const row_t *row = find(loader->arena, name);
    return row ? assign(loader, row, FROM_FILE, name, value) : unknown(loader, "setting", "", name);
}

static status_t load_file(loader_t *loader, const char *path) {
    slice_t rest;
    if (file_read(loader->arena, path, CONFIG_MAX_BYTES, &rest, loader->problem) != ST_OK)
        return problem_set(loader->problem, ST_BAD_REQUEST, "--config: %s",
                           loader->problem->detail);
    if (slice_starts_with(rest, SLICE("\xEF\xBB\xBF")))
        rest = slice_skip(rest, 3);
    for (int number = 1; rest.len; number++)
        if (load_line(loader, slice_trim(slice_cut(&rest, '\n'))) != ST_OK)
            return problem_set(loader->problem, ST_BAD_REQUEST, "%s, line %d: %s", path, number,
                               loader->problem->detail);
    return ST_OK;
}

settings_t settings_defaults(void) {
    settings_t settings = {.memory = memory_plan_usual()};
    problem_t problem;
    for (const row_t *row = rows; row < rows + COUNT_OF(rows); row++) {
        status_t status = store(&settings, row, row->preset, &problem);
        INVARIANT(status == ST_OK);
    }
    return settings;
}

status_t settings_load(settings_t *self, arena_t *arena, unsigned roles, char *const *flags,
                       char *const *environment, problem_t *problem) {
    *self = settings_defaults();
    loader_t loader = {.settings = self, .arena = arena, .roles = roles, .problem = problem};
    TRY(load_flags(&loader, flags));
    TRY(load_environment(&loader, environment));
    return self->config[0] ? load_file(&loader, self->config) : ST_OK;
}

int64_t settings_max_streams(const settings_t *self) {
    return MIN(self->max_streams, self->workers / 4);
}

void settings_describe(buffer_t *out, unsigned roles) {
    arena_t arena = {0};
    for (const row_t *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!applies(row, roles))
            continue;
        buffer_printf(out, "  --%s %s\n        %s", flag_form(&arena, slice_of(row->name)).ptr,
                      row->placeholder, row->help);
        if (row->preset[0])
            buffer_printf(out, " (default: %s)", row->preset);
        buffer_add_text(out, row->kind == KIND_TEXTS ? " (repeatable)\n" : "\n");
    }
    arena_free(&arena);
}
