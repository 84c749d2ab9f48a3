/* Refuses kinds of files that cannot be imported, with advice for each. */
#ifndef GATEWAY_FORMATS_READING_FILE_TYPE_H
#define GATEWAY_FORMATS_READING_FILE_TYPE_H

#include "proto/base/slice.h"
#include "proto/base/status.h"

enum { FILE_TYPE_SAMPLE_BYTES = 4096 };

#define NAME_THE_ENCODING "give its encoding (the parameter encoding, or --encoding)"

/* Takes the start of a file, raw or decoded. Gives ST_UNREADABLE_FILE or ST_OK. */
status_t file_type_check(slice_t start, problem_t *problem);

#endif
