/* Other programs that a test runs. Arguments end with NULL. */
#ifndef TESTS_UNIT_SUPPORT_PROGRAMS_H
#define TESTS_UNIT_SUPPORT_PROGRAMS_H

#include <stdio.h>
#include <sys/types.h>

#include "proto/base/slice.h"

typedef struct {
    pid_t pid;
    FILE *output;
} program_t;

/* Reads its `stream`, STDOUT_FILENO or STDERR_FILENO. It does not outlive the test program. */
program_t program_start(const char *const *arguments, int stream);
void program_kill(program_t *self);

/* The standard output of a program that must succeed, in the unit arena. */
slice_t program_output(const char *const *arguments);

#endif
