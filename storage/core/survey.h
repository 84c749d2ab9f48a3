/* Looking for damage in the files of a database, without opening it and without changing them. */
#ifndef STORAGE_CORE_SURVEY_H
#define STORAGE_CORE_SURVEY_H

#include "storage/core/marker.h"
#include "storage/formats/file_set.h"
#include "storage/formats/table.h"

/* Set the first two, and perhaps `access`. */
typedef struct {
    const char *path; /* of the db directory */
    arena_t *arena;
    disk_access_t access;

    marker_t marker; /* zeroed if there is none */
    uint64_t manifest;
    file_set_t files;
    bool knows_files;   /* the manifest is whole */
    text_list_t damage; /* what may have cost data, in words that name the file */
    text_list_t notes;  /* damage that has not, or cannot be told from a crash */
    problem_t failure;  /* a file could not be opened, for another reason than damage */
} survey_t;

/* Reads the marker, CURRENT and the manifest. It comes before the others. */
void survey_manifest(survey_t *self);
void survey_logs(survey_t *self);
void survey_table(survey_t *self, const table_file_t *table, table_depth_t depth);

/* All of those. Unless `is_thorough`, it reads no more of a table than an opening does. The result
 * is the failure, or else ST_CORRUPT with the first damage. */
status_t survey_database(survey_t *self, bool is_thorough, problem_t *problem);

/* The numbers of the files that end with that suffix, ".log" or ".sst", in order. */
u64_list_t survey_list(const survey_t *self, const char *suffix);
const char *survey_file_path(const survey_t *self, uint64_t number, const char *suffix);
const char *survey_manifest_path(const survey_t *self, uint64_t number);

#endif
