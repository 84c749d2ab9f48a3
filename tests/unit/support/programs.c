#include "support/programs.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/buffer.h"
#include "support/unit.h"

program_t program_start(const char *const *arguments, int stream) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], stream);
        execvp(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(ends[1]);
    return (program_t){pid, fdopen(ends[0], "r")};
}

static int finish(program_t *self) {
    int status;
    assert_int_equal(waitpid(self->pid, &status, 0), self->pid);
    assert_int_equal(fclose(self->output), 0);
    *self = (program_t){0};
    return status;
}

void program_kill(program_t *self) {
    if (self->pid <= 0)
        return;
    kill(self->pid, SIGKILL);
    finish(self);
}

slice_t program_output(const char *const *arguments) {
    program_t program = program_start(arguments, STDOUT_FILENO);
    buffer_t bytes = {0};
    for (int byte; (byte = fgetc(program.output)) != EOF;)
        buffer_add_byte(&bytes, (uint8_t)byte);
    slice_t output = arena_copy(unit_arena(), buffer_slice(&bytes));
    buffer_free(&bytes);
    if (finish(&program) != 0)
        fail_msg("%s failed, or is not installed", arguments[0]);
    return output;
}
