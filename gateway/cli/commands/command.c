#include "gateway/cli/commands/command.h"

#include <inttypes.h>

#include "gateway/cli/remote/target.h"
#include "proto/base/memory.h"
#include "proto/base/spelling.h"

const command_flag_t *command_flag_at(const command_t *self, size_t index) {
    for (const command_field_t *field = self->fields; field->flag.name; field++, index--)
        if (!index)
            return &field->flag;
    size_t own = 0;
    while (own < COMMAND_MAX_FLAGS && self->flags[own].name)
        own++;
    if (index < own)
        return &self->flags[index];
    return self->is_remote && remote_flags[index - own].name ? &remote_flags[index - own] : NULL;
}

slice_t command_group(const command_t *self) {
    return slice_at(self->name, strcspn(self->name, " "));
}

const command_t *const *command_group_end(const command_t *const *first) {
    const command_t *const *end = first + 1;
    while (*end && slice_equal(command_group(*end), command_group(*first)))
        end++;
    return end;
}

bool command_is_default(const command_t *self) {
    return slice_ends_with(slice_of(self->name), SLICE(" list"));
}

static const command_flag_t *find_flag(const command_t *command, slice_t name, size_t *index) {
    const command_flag_t *flag;
    for (*index = 0; (flag = command_flag_at(command, *index)); ++*index)
        if (slice_is(name, flag->name))
            break;
    return flag;
}

static status_t refuse_flag(const invocation_t *self, slice_t typed, slice_t name) {
    suggestion_t suggestion = {.typed = name};
    const command_flag_t *flag;
    for (size_t i = 0; (flag = command_flag_at(self->command, i)); i++)
        suggestion_offer(&suggestion, flag->name);
    if (suggestion.best)
        return problem_set(self->problem, ST_BAD_REQUEST, "unknown flag %.*s; did you mean --%s?",
                           SLICE_ARG(typed), suggestion.best);
    return problem_set(self->problem, ST_BAD_REQUEST, "unknown flag %.*s; --help lists them",
                       SLICE_ARG(typed));
}

/* Moves `*word` on if the flag's value is the next one. */
static status_t take_flag(invocation_t *self, char *const **word) {
    const char *equals = strchr(**word, '=');
    slice_t typed = slice_at(**word, strcspn(**word, "="));
    bool is_long = slice_starts_with(typed, SLICE("--"));
    slice_t name = slice_skip(typed, is_long ? 2 : 1);
    size_t index = 0;
    const command_flag_t *flag = is_long ? find_flag(self->command, name, &index) : NULL;
    if (!flag)
        return refuse_flag(self, typed, name);
    const char *earlier = self->values[index];
    if (earlier && !command_flag_repeats(flag))
        return problem_set(self->problem, ST_BAD_REQUEST, "--%s is given twice", flag->name);
    if (!flag->placeholder) {
        self->values[index] = "true";
        return equals
                   ? problem_set(self->problem, ST_BAD_REQUEST, "--%s takes no value", flag->name)
                   : ST_OK;
    }
    const char *value = equals ? equals + 1 : *++*word;
    if (!value || !value[0] || (!equals && slice_starts_with(slice_of(value), SLICE("--"))))
        return problem_set(self->problem, ST_BAD_REQUEST, "--%s needs a value: %s", flag->name,
                           flag->placeholder);
    self->values[index] = earlier ? arena_printf(self->arena, "%s,%s", earlier, value).ptr : value;
    LIST_ADD(self->arena, self->repeats[index]) = slice_of(value);
    return ST_OK;
}

status_t invocation_parse(invocation_t *self) {
    slice_t expected = slice_of(self->command->operands);
    size_t count = 0;
    bool may_be_flag = true;
    for (char *const *word = self->words; *word; word++) {
        if (may_be_flag && strcmp(*word, "--") == 0) {
            may_be_flag = false;
        } else if (may_be_flag && (*word)[0] == '-' && (*word)[1]) {
            TRY(take_flag(self, &word));
        } else if (slice_cut(&expected, ' ').len) {
            INVARIANT(count < COMMAND_MAX_OPERANDS);
            self->operands[count++] = *word;
        } else {
            return problem_set(self->problem, ST_BAD_REQUEST,
                               "unexpected argument \"%s\"; --help shows the usage", *word);
        }
    }
    if (expected.len && expected.ptr[0] != '[')
        return problem_set(self->problem, ST_BAD_REQUEST, "%s needs %.*s; --help has examples",
                           self->command->name, SLICE_ARG(expected));
    return ST_OK;
}

static size_t index_of(const invocation_t *self, const char *name) {
    size_t index;
    const command_flag_t *flag = find_flag(self->command, slice_of(name), &index);
    INVARIANT(flag);
    return index;
}

const char *invocation_flag(const invocation_t *self, const char *name) {
    return self->values[index_of(self, name)];
}

text_list_t invocation_repeats(const invocation_t *self, const char *name) {
    return self->repeats[index_of(self, name)];
}

status_t invocation_number(const invocation_t *self, const char *name, int64_t min, int64_t max,
                           int64_t *number) {
    const char *text = invocation_flag(self, name);
    uint64_t value;
    if (!text)
        return ST_OK;
    if (!slice_to_u64(slice_of(text), &value) || value < (uint64_t)min || value > (uint64_t)max)
        return problem_set(self->problem, ST_BAD_REQUEST,
                           "--%s must be a whole number from %" PRId64 " to %" PRId64
                           ", not \"%s\"",
                           name, min, max, text);
    *number = (int64_t)value;
    return ST_OK;
}
