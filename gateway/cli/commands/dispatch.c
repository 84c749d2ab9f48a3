#include "gateway/cli/commands/dispatch.h"

#include <stdlib.h>

#include "gateway/cli/commands/help.h"
#include "gateway/cli/remote/remote.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/base/spelling.h"

enum { EXIT_USAGE = 2, EXIT_MISSING, EXIT_DENIED, EXIT_CONFLICT, EXIT_LATER };

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int complain(const problem_t *problem) {
    terminal_notice("shortwire: %s", problem->detail);
    return status_http(problem->status) == 400 ? EXIT_USAGE : EXIT_FAILURE;
}

/* A command that talks to a server tells scripts the kind of failure. */
static int complain_of_call(const problem_t *problem) {
    int plain = complain(problem);
    switch (status_http(problem->status)) {
    case 404:
    case 410:
        return EXIT_MISSING;
    case 401:
    case 403:
        return EXIT_DENIED;
    case 409:
        return EXIT_CONFLICT;
    case 429:
    case 503:
        /* Waiting does not mend a disk or damaged data. */
        return problem->status == ST_STORAGE || problem->status == ST_CORRUPT ? plain : EXIT_LATER;
    default:
        return plain;
    }
}

static bool is_for_field(const command_t *command, const command_flag_t *flag, const char *name) {
    for (const command_field_t *field = command->fields; field->flag.name; field++)
        if (&field->flag == flag)
            return field->name && strcmp(field->name, name) == 0;
    return strcmp(flag->name, name) == 0;
}

/* The server names the parameter at fault, which a person knows as the flag of that name. */
static status_t blame_flag(const invocation_t *invocation, status_t status) {
    problem_t *problem = invocation->problem;
    const command_flag_t *flag;
    for (size_t i = 0; status != ST_OK && (flag = command_flag_at(invocation->command, i)); i++)
        if (invocation->values[i] && is_for_field(invocation->command, flag, problem->field))
            return problem_set(problem, status, "--%s%s%.80s: %s", flag->name,
                               flag->placeholder ? " " : "",
                               flag->placeholder ? invocation->values[i] : "", problem->detail);
    return status;
}

static status_t invoke(invocation_t *invocation) {
    if (!invocation->command->roles)
        TRY(invocation_parse(invocation));
    if (invocation->command->is_remote)
        TRY(remote_open(invocation, &invocation->remote));
    return blame_flag(invocation, invocation->command->run(invocation));
}

static int run(const command_t *const *commands, const command_t *command, char *const *words,
               bool wants_help) {
    for (char *const *word = words; *word && strcmp(*word, "--") != 0; word++)
        wants_help |= is_help(*word);
    if (wants_help) {
        help_describe(command);
        return EXIT_SUCCESS;
    }
    arena_t arena = {0};
    problem_t problem = {0};
    invocation_t invocation = {.commands = commands,
                               .command = command,
                               .words = words,
                               .arena = &arena,
                               .problem = &problem};
    status_t status = invoke(&invocation);
    terminal_clear_status();
    if (status == ST_OK && !command->roles)
        status = terminal_flush(stdout, "standard output", &problem);
    remote_close(&invocation.remote);
    arena_free(&arena);
    if (status == ST_OK)
        return EXIT_SUCCESS;
    return command->is_remote ? complain_of_call(&problem) : complain(&problem);
}

/* `group` is empty when the first word is the unknown one. */
static int refuse(const command_t *const *commands, const char *group, const char *word) {
    arena_t arena = {0};
    suggestion_t suggestion = {.typed = slice_of(word)};
    const char *whole_name = NULL; /* of a command whose group was left out */
    for (; *commands; commands++) {
        slice_t second = slice_of((*commands)->name);
        slice_t first = slice_cut(&second, ' ');
        if (!group[0] || slice_is(first, group))
            suggestion_offer(&suggestion, arena_string(&arena, group[0] ? second : first));
        if (!whole_name && second.len && slice_is(second, word))
            whole_name = (*commands)->name;
    }
    const char *best = suggestion.best ? suggestion.best : group[0] ? NULL : whole_name;
    problem_t problem;
    problem_set(&problem, ST_BAD_REQUEST, "unknown command \"%s%s%s\"; %s", group,
                group[0] ? " " : "", word,
                best ? arena_printf(&arena, "did you mean %s?", best).ptr : "--help lists them");
    arena_free(&arena);
    return complain(&problem);
}

static int list(const command_t *const *commands, const char *group, bool was_asked) {
    help_list(was_asked ? stdout : stderr, commands, group);
    return was_asked ? EXIT_SUCCESS : EXIT_USAGE;
}

int dispatch(const command_t *const *commands, char *const *words) {
    bool wants_help = words[0] && (is_help(words[0]) || strcmp(words[0], "help") == 0);
    words += wants_help;
    if (!words[0])
        return list(commands, "", wants_help);
    bool is_group = false;
    const command_t *by_default = NULL;
    for (const command_t *const *command = commands; *command; command++) {
        slice_t second = slice_of((*command)->name);
        if (!slice_is(slice_cut(&second, ' '), words[0]))
            continue;
        if (!second.len || slice_is(second, words[1]))
            return run(commands, *command, words + (second.len ? 2 : 1), wants_help);
        is_group = true;
        by_default = command_is_default(*command) ? *command : by_default;
    }
    if (!is_group)
        return refuse(commands, "", words[0]);
    if (words[1] && words[1][0] != '-')
        return refuse(commands, words[0], words[1]);
    wants_help |= words[1] && is_help(words[1]);
    return by_default && !wants_help ? run(commands, by_default, words + 1, false)
                                     : list(commands, words[0], wants_help);
}
