/* shortwire regions */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"

/* clang-format off */
const command_t region_commands[] = {
    {.name = "regions take-over",
     .summary = "Let home decide the codes of a region that is gone for good",
     .operands = "NUMBER",
     .examples = "2",
     CALLS(.method = "POST", .path = "/cluster/regions/{}/take-over",
           .done = "What had not left it is lost. Home is taking over region")},
    {0},
};
/* clang-format on */
