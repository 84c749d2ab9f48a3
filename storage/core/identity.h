/* Whose a data directory is: its format, role, deployment and member id, in the text file
 * `identity`. Holding an identity holds the directory's lock. */
#ifndef STORAGE_CORE_IDENTITY_H
#define STORAGE_CORE_IDENTITY_H

#include <stdbool.h>

#include "proto/base/role.h"
#include "proto/base/slice.h"
#include "proto/base/status.h"

enum { FORMAT_VERSION = 1 };

typedef struct {
    char *directory;
    role_t role;
    uint64_t member;
    uint64_t deployment; /* 0 until it has first joined; the directory role makes its own */
    bool is_new;         /* nothing has been saved yet */
    int lock;
} identity_t;

bool identity_exists(const char *directory);

/* Makes the directory if need be. Refuses one that is in use, unwritable, another role's or of a
 * newer format. NULL on failure. */
identity_t *identity_open(const char *directory, role_t role, problem_t *problem);
/* For reading a stopped directory of any role, which it leaves as it is. NULL on failure. */
identity_t *identity_inspect(const char *directory, problem_t *problem);
void identity_close(identity_t **self_p);

status_t identity_save(identity_t *self, problem_t *problem);

/* From text of `name = value` lines, as that file has; empty when there is none. */
slice_t identity_value_of(slice_t content, const char *name);

#endif
