/* shortwire replicas and shortwire regions */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"

/* clang-format off */
const command_t cluster_commands[] = {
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
    {.name = "regions take-over",
     .summary = "Let home decide the codes of a region that is gone for good",
     .operands = "NUMBER",
     .examples = "2",
     CALLS(.method = "POST", .path = "/cluster/regions/{}/take-over",
           .done = "What had not left it is lost. Home is taking over region")},
    {0},
};
/* clang-format on */
