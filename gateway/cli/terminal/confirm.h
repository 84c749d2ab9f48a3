/* Warning of a step that cannot be taken back. */
#ifndef GATEWAY_CLI_TERMINAL_CONFIRM_H
#define GATEWAY_CLI_TERMINAL_CONFIRM_H

#include "proto/base/status.h"

#include <stdbool.h>

/* Prints the warning on standard error. Unless `is_agreed`, a person at a terminal is then asked,
 * and anything but a yes is a failure. A script cannot be asked, and goes on. */
status_t confirm_warning(const char *warning, bool is_agreed, problem_t *problem);

#endif
