#include "gateway/cli/terminal/confirm.h"

#include <unistd.h>

#include "gateway/cli/terminal/terminal.h"

status_t confirm_warning(const char *warning, bool is_agreed, problem_t *problem) {
    terminal_notice("Warning: %s", warning);
    if (is_agreed || !isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return ST_OK;
    fputs("Go on? [y/N] ", stderr);
    char line[64];
    slice_t answer = slice_of(fgets(line, sizeof line, stdin) ? line : "");
    answer = slice_trim(slice_cut(&answer, '\n'));
    if (slice_equal_nocase(answer, SLICE("y")) || slice_equal_nocase(answer, SLICE("yes")))
        return ST_OK;
    return problem_set(problem, ST_BAD_REQUEST,
                       "nothing was changed; --yes goes on without asking");
}
