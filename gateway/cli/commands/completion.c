/* shortwire completion bash */
#include <stdio.h>

#include "gateway/cli/command_list.h"
#include "proto/config/settings.h"

/* After a flag that takes a value, offering nothing lets bash complete a file's name. */
static const char script_end[] =
    "    esac\n"
    "    [[ \" $valued \" == *\" $previous \"* ]] && return\n"
    "    [[ $current == -* ]] && words=\"$valued $switches --help\"\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
    "}\n"
    "complete -o default -F _shortwire shortwire\n";

static void print_settings(unsigned roles) {
    buffer_t text = {0};
    settings_describe(&text, roles);
    for (slice_t lines = buffer_slice(&text); lines.len;) {
        slice_t line = slice_cut(&lines, '\n');
        if (!slice_starts_with(line, SLICE("  --")))
            continue;
        line = slice_trim(line);
        slice_t flag = slice_cut(&line, ' ');
        printf(" %.*s", SLICE_ARG(flag));
    }
    buffer_free(&text);
}

static void print_flags(const command_t *command, bool with_values) {
    const command_flag_t *flag;
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        if ((flag->placeholder != NULL) == with_values)
            printf(" --%s", flag->name);
}

static void print_command(const command_t *command) {
    printf("    '%s '*", command->name);
    if (command_is_default(command)) {
        slice_t group = command_group(command);
        printf(" | '%.*s -'*", SLICE_ARG(group));
    }
    printf(") valued='");
    if (command->roles)
        print_settings(command->roles);
    print_flags(command, true);
    printf("' switches='");
    print_flags(command, false);
    puts("' ;;");
}

static status_t print_script(invocation_t *invocation) {
    const command_t *const *all = invocation->commands, *const * command;
    puts("_shortwire() {\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    local words='' valued='' switches=''\n"
         "    case ${COMP_WORDS[*]:1:COMP_CWORD} in");
    for (command = all; *command; command++)
        print_command(*command);
    for (command = all; *command; command = command_group_end(command)) {
        slice_t group = command_group(*command);
        if (group.len == strlen((*command)->name))
            continue;
        printf("    '%.*s '*) words='", SLICE_ARG(group));
        for (const command_t *const *each = command; each < command_group_end(command); each++)
            fputs((*each)->name + group.len, stdout);
        puts("' ;;");
    }
    printf("    *) words='");
    for (command = all; *command; command = command_group_end(command))
        printf(" %.*s", SLICE_ARG(command_group(*command)));
    printf("' ;;\n%s", script_end);
    return ST_OK;
}

const command_t completion_bash_command = {
    .name = "completion bash",
    .summary = "Print a script that completes commands and flags in bash",
    .examples = "> ~/.local/share/bash-completion/completions/shortwire",
    .run = print_script,
};
