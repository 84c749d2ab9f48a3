/* shortwire imports */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/command_list.h"
#include "gateway/cli/files/import_watch.h"

/* clang-format off */
const command_t import_job_commands[] = {
    {.name = "imports list",
     .summary = "List a tenant's latest imports, with their progress",
     .examples = "\n--tenant k3x9q2m7w1ab",
     .fields = {TENANT_FIELD},
     CALLS(.path = "/imports", .plural = "imports",
           .columns = {{"ID", .fields = "import_id"}, {"STATE", .fields = "state"},
                       {"DRY RUN", .fields = "dry_run"}, {"ROWS", .fields = "rows_done"},
                       {"CREATED", .fields = "created"}, {"REJECTED", .fields = "rejected_count"},
                       {"FILE", .fields = "name", .may_cut = true}})},
    {.name = "imports show",
     .summary = "Show how far an import has come",
     .operands = "ID",
     .examples = "q2m7w1abk3x9Lp0sT4vZ",
     .fields = {TENANT_FIELD},
     CALLS(.path = "/imports/{}")},
    {.name = "imports stop",
     .summary = "Stop an import; the links that it has made stay",
     .operands = "ID",
     .examples = "q2m7w1abk3x9Lp0sT4vZ",
     .fields = {TENANT_FIELD},
     CALLS(.method = "POST", .path = "/imports/{}/stop", .show = import_print_outcome)},
    {0},
};
/* clang-format on */
