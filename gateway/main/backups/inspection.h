/* Checking the stores of one deployment in turn, and telling the operator what is wrong. */
#ifndef GATEWAY_MAIN_BACKUPS_INSPECTION_H
#define GATEWAY_MAIN_BACKUPS_INSPECTION_H

#include "storage/backup/archive.h"
#include "storage/check/check.h"

/* Set the first two, and `is_quiet` to print nothing about a sound store. */
typedef struct {
    arena_t *arena;
    problem_t *problem;
    bool is_quiet;
    cluster_t cluster; /* once the directory has been checked, which should be first */
    uint64_t faults;
} inspection_t;

status_t inspect_store(inspection_t *self, const char *name, const identity_t *identity);
/* Its files must have been verified. */
status_t inspect_backup(inspection_t *self, archive_t *archive, const manifest_t *manifest);

/* The backup of that number, or the newest for 0. */
status_t backup_choose(archive_t *archive, uint64_t number, manifest_t *manifest);

/* "12.3 MiB" */
const char *size_in_words(arena_t *arena, uint64_t bytes);

#endif
