#include "gateway/cli/commands/help.h"

#include "proto/base/settings.h"

void help_list(FILE *out, const command_t *const *commands, const char *group) {
    const char *space = group[0] ? " " : "";
    if (!group[0])
        fputs("Shortwire, a self-hosted URL shortener.\n\n", out);
    fprintf(out, "Usage: shortwire %s%sCOMMAND [flags]\n\n", group, space);
    for (; *commands; commands++) {
        slice_t name = slice_of((*commands)->name);
        if (!group[0] || slice_is(slice_cut(&name, ' '), group))
            fprintf(out, "  %-14.*s  %s\n", SLICE_ARG(name), (*commands)->summary);
    }
    fprintf(out, "\n%s`shortwire %s%sCOMMAND --help` has flags and examples.\n",
            group[0] ? "" : "Start with `shortwire serve`. ", group, space);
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
    for (slice_t rest = slice_of(command->examples); rest.len;) {
        slice_t example = slice_cut(&rest, '\n');
        printf("  shortwire %s%s%.*s\n", command->name, example.len ? " " : "", SLICE_ARG(example));
    }
    puts("\nFlags:");
    if (command->roles)
        print_settings(command->roles);
    const command_flag_t *flag;
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        printf("  --%s%s%s\n        %s\n", flag->name, flag->placeholder ? " " : "",
               flag->placeholder ? flag->placeholder : "", flag->help);
}
