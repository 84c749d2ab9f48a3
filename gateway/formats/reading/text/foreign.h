/* Files that cannot be imported, told by how they start, and what to do about each. */
#ifndef GATEWAY_FORMATS_READING_TEXT_FOREIGN_H
#define GATEWAY_FORMATS_READING_TEXT_FOREIGN_H

#include "proto/base/slice.h"
#include "proto/base/status.h"

/* Both give ST_UNREADABLE_FILE or ST_OK. The first takes raw bytes, the second decoded text. */
status_t foreign_check_bytes(slice_t start, problem_t *problem);
status_t foreign_check_text(slice_t start, problem_t *problem);

#endif
