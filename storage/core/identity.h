/* Whose a data directory is: its format, role, deployment and member id, in the text file
 * `identity`. Holding an identity holds the directory's lock. */
#ifndef STORAGE_CORE_IDENTITY_H
#define STORAGE_CORE_IDENTITY_H

#include <stdbool.h>

#include "proto/base/slice.h"
#include "proto/base/status.h"
#include "proto/config/role.h"
#include "proto/model/cluster/version.h"

/* A data directory's format is the oldest program that may open it. It follows the deployment's
 * version, so a newer program leaves it alone until that rises. */
#define FORMAT_VERSION program_version

typedef struct {
    char *directory;
    role_t role;
    uint64_t member;
    uint64_t deployment; /* 0 until it has first joined; the directory role makes its own */
    bool is_new;         /* nothing has been saved yet */
    bool lacks_checksum; /* as 0.1.0 leaves it */
    int lock;
    _Atomic uint64_t format; /* as stored; 0 stands for the first */
} identity_t;

#define IDENTITY_REMEDY "Run `shortwire repair --data DIR`, which makes it again"

bool identity_exists(const char *directory);

/* Makes the directory if need be. Refuses one that is in use, unwritable, another role's or of a
 * newer format. NULL on failure. */
identity_t *identity_open(const char *directory, role_t role, problem_t *problem);
/* For reading a stopped directory of any role, which it leaves as it is. NULL on failure. */
identity_t *identity_inspect(const char *directory, problem_t *problem);
void identity_close(identity_t **self_p);

status_t identity_save(identity_t *self, problem_t *problem);
/* Stores a higher format, and does nothing for any other. */
status_t identity_raise_format(identity_t *self, uint64_t format, problem_t *problem);

/* From text of `name = value` lines, as that file has; empty when there is none. */
slice_t identity_value_of(slice_t content, const char *name);

#endif
