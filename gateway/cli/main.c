#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gateway/cli/node.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"
#include "proto/base/spelling.h"

enum { EXIT_USAGE = 2 };

typedef struct {
    const char *name;
    unsigned roles;
    const char *summary;
    const char *example;
} command_t;

static const command_t commands[] = {
    {"serve", FOR_ALL, "Run the whole service in one process",
     "--base-url https://sho.rt --data /var/lib/shortwire"},
    {"gateway", FOR_GATEWAY, "Serve HTTP for a deployment",
     "--listen 127.0.0.1:8081 --data gateway --secret-file cluster.secret"},
    {"directory", FOR_DIRECTORY, "Keep a deployment's members and slot map",
     "--shards 2 --data directory --secret-file cluster.secret"},
    {"shard", FOR_SHARD, "Store a share of the links",
     "--data shard-1 --secret-file cluster.secret"},
    {"allocator", FOR_ALLOCATOR, "Lease the IDs that become codes",
     "--data allocator --secret-file cluster.secret"},
    {"analytics", FOR_ANALYTICS, "Store clicks and their rollups",
     "--data analytics --secret-file cluster.secret"},
};

static void print_commands(FILE *out) {
    fputs("Shortwire, a self-hosted URL shortener.\n\nUsage: shortwire COMMAND [flags]\n\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s  %s\n", commands[i].name, commands[i].summary);
    fputs("\nStart with `shortwire serve`. `shortwire COMMAND --help` lists a command's flags.\n",
          out);
}

static void print_flags(const command_t *command) {
    buffer_t flags = {0};
    settings_describe(&flags, command->roles);
    printf("%s.\n\nUsage: shortwire %s [flags]\nExample: shortwire %s %s\n\n%.*s\n"
           "Each flag can also be a variable (SHORTWIRE_LOG_LEVEL) or a line in --config "
           "(log-level = debug).\n",
           command->summary, command->name, command->name, command->example,
           SLICE_ARG(buffer_slice(&flags)));
    buffer_free(&flags);
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int complain(const problem_t *problem) {
    fprintf(stderr, "shortwire: %s\n", problem->detail);
    return problem->status == ST_BAD_REQUEST ? EXIT_USAGE : EXIT_FAILURE;
}

static int run(const command_t *command, char *const *flags) {
    for (char *const *flag = flags; *flag; flag++) {
        if (is_help(*flag)) {
            print_flags(command);
            return EXIT_SUCCESS;
        }
    }
    arena_t arena = {0};
    settings_t settings;
    problem_t problem;
    status_t status = settings_load(&settings, &arena, command->roles, flags, environ, &problem);
    if (status == ST_OK) {
        log_set_level(settings.log_level);
        status = node_run(command->roles, &settings, &problem);
    }
    arena_free(&arena);
    return status == ST_OK ? EXIT_SUCCESS : complain(&problem);
}

int main(int count, char **words) {
    if (count < 2 || is_help(words[1]) || strcmp(words[1], "help") == 0) {
        print_commands(count < 2 ? stderr : stdout);
        return count < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    if (strcmp(words[1], "--version") == 0) {
        puts("shortwire " SHORTWIRE_VERSION);
        return EXIT_SUCCESS;
    }
    suggestion_t suggestion = {.typed = slice_of(words[1])};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(words[1], commands[i].name) == 0)
            return run(&commands[i], words + 2);
        suggestion_offer(&suggestion, commands[i].name);
    }
    problem_t problem;
    if (suggestion.best)
        problem_set(&problem, ST_BAD_REQUEST, "unknown command \"%s\"; did you mean %s?", words[1],
                    suggestion.best);
    else
        problem_set(&problem, ST_BAD_REQUEST, "unknown command \"%s\"; --help lists them",
                    words[1]);
    return complain(&problem);
}
