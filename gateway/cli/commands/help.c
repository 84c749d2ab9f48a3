#include "gateway/cli/commands/help.h"

#include "proto/config/settings.h"

static void list_all(FILE *out, const command_t *const *commands) {
    fputs("Shortwire, a self-hosted URL shortener.\n\nUsage: shortwire COMMAND [flags]\n\n", out);
    while (*commands) {
        slice_t group = command_group(*commands);
        fprintf(out, "  %-10.*s  ", SLICE_ARG(group));
        for (const command_t *const *end = command_group_end(commands); commands < end;
             commands++) {
            const char *word = (*commands)->name + group.len;
            fprintf(out, "%s%s", *word ? word + 1 : (*commands)->summary,
                    commands + 1 < end ? " | " : "\n");
        }
    }
    fputs("\nStart with `shortwire serve`. `shortwire COMMAND --help` has flags and examples.\n",
          out);
}

static void print_example(FILE *out, const command_t *command, slice_t example) {
    fprintf(out, "  shortwire %s%s%.*s\n", command->name, example.len ? " " : "",
            SLICE_ARG(example));
}

static void list_group(FILE *out, const command_t *const *commands, const char *group) {
    while (!slice_is(command_group(*commands), group))
        commands++;
    const command_t *const *end = command_group_end(commands);
    fprintf(out, "Usage: shortwire %s COMMAND [flags]\n\n", group);
    for (const command_t *const *each = commands; each < end; each++)
        fprintf(out, "  %-10s  %s%s\n", (*each)->name + strlen(group) + 1, (*each)->summary,
                command_is_default(*each) ? " (the default)" : "");
    fputs("\nExamples:\n", out);
    for (; commands < end; commands++) {
        const char *examples = (*commands)->examples;
        print_example(out, *commands, slice_at(examples, strcspn(examples, "\n")));
    }
    fprintf(out, "\n`shortwire %s COMMAND --help` has its flags.\n", group);
}

void help_list(FILE *out, const command_t *const *commands, const char *group) {
    if (group[0])
        list_group(out, commands, group);
    else
        list_all(out, commands);
}

static void print_settings(unsigned roles) {
    buffer_t text = {0};
    settings_describe(&text, roles);
    printf("%.*s\nEach flag can also be a variable (SHORTWIRE_LOG_LEVEL) or a line in --config "
           "(log-level = debug).\n",
           SLICE_ARG(buffer_slice(&text)));
    buffer_free(&text);
}

void help_describe(const command_t *command) {
    printf("%s.\n\nUsage: shortwire %s [flags]%s%s\n\nExamples:\n", command->summary, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    for (slice_t rest = slice_of(command->examples); rest.len;)
        print_example(stdout, command, slice_cut(&rest, '\n'));
    if (command->roles || command_flag_at(command, 0))
        puts("\nFlags:");
    if (command->roles)
        print_settings(command->roles);
    const command_flag_t *flag;
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        printf("  --%s%s%s\n        %s\n", flag->name, flag->placeholder ? " " : "",
               flag->placeholder ? flag->placeholder : "", flag->help);
}
