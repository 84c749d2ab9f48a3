/* shortwire replicas */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"

/* clang-format off */
const command_t replica_commands[] = {
    {.name = "replicas promote",
     .summary = "Make a replica that is in sync its group's primary",
     .operands = "ID",
     .examples = "5d1c0a9e7b3f2c48",
     CALLS(.method = "POST", .path = "/cluster/replicas/{}/promote", .done = "Promoted the replica")},
    {.name = "replicas remove",
     .summary = "Take a replica out of its group for good",
     .operands = "ID",
     .examples = "5d1c0a9e7b3f2c48",
     CALLS(.method = "DELETE", .path = "/cluster/replicas/{}", .done = "Removed the replica")},
    {0},
};
/* clang-format on */
