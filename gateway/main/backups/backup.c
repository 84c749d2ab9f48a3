/* shortwire backup */
#include "gateway/main/backups/follow.h"
#include "gateway/main/commands.h"

enum { USUAL_KEEP_DAYS = 7, MAX_KEEP_DAYS = 36500 };

static status_t run(invocation_t *invocation) {
    bool follows = invocation_flag(invocation, "follow");
    int64_t keep = 0;
    backup_plan_t plan = {.path = invocation->operands[0],
                          .retention.days = follows ? USUAL_KEEP_DAYS : 0,
                          .min_free_mb = ARCHIVE_USUAL_MIN_FREE};
    TRY(invocation_number(invocation, "keep", 1, INT32_MAX, &keep));
    TRY(invocation_number(invocation, "keep-days", 1, MAX_KEEP_DAYS, &plan.retention.days));
    TRY(invocation_number(invocation, "min-free-mb", 0, INT32_MAX, &plan.min_free_mb));
    plan.retention.count = (uint64_t)keep;
    if (plan.retention.days && !follows)
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "--keep-days needs --follow; for single backups, give --keep");
    return follows ? backup_follow(invocation, &plan) : full_backup_take(invocation, &plan);
}

const command_t backup_command = {
    .name = "backup",
    .summary = "Back a running deployment up into a directory, continuously or once",
    .operands = "BACKUPS",
    .examples = "/mnt/backups/shortwire --follow --data /var/lib/shortwire\n"
                "backups --keep 30 --url https://sho.rt --key-file admin.key",
    .flags = {{"follow", NULL, "Run until stopped, and stay within 2 seconds of the deployment"},
              {"keep-days", "N", "With --follow: how far back a restore can go (default: 7)"},
              {"keep", "N", "Keep only the newest N full backups (default: no such limit)"},
              {"min-free-mb", "N",
               "Stop rather than leave the disk less (default: a tenth of it, from 128 to 1024)"}},
    .is_remote = true,
    .run = run,
};
