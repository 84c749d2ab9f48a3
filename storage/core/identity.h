/* The text file `identity` says whose a data directory is: its format, role, deployment and member
 * id. An open identity holds the directory's lock. */
#ifndef STORAGE_CORE_IDENTITY_H
#define STORAGE_CORE_IDENTITY_H

#include <stdbool.h>

#include "proto/base/arena.h"
#include "proto/base/status.h"
#include "proto/config/role.h"
#include "proto/model/cluster/version.h"

/* A data directory's format is the version of the oldest program that may open it. It rises with
 * the deployment's version, so merely running a newer program does not change it. */
#define FORMAT_VERSION program_version

typedef struct {
    char *directory;
    role_t role;
    uint64_t member;
    _Atomic uint64_t deployment; /* 0 until it has first joined; the directory role makes its own */
    bool is_new;                 /* nothing has been saved yet */
    bool lacks_checksum;         /* 0.1.0 writes none */
    int lock;
    _Atomic uint64_t format; /* as stored; 0 means the first format */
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
/* Stores `format` if it is higher than the current one, and otherwise does nothing. */
status_t identity_raise_format(identity_t *self, uint64_t format, problem_t *problem);

/* Finds a value in text made of `name = value` lines. Returns an empty slice if there is none. */
slice_t identity_value_of(slice_t content, const char *name);
/* Ends such text with a line that holds its checksum. */
slice_t identity_add_checksum(arena_t *arena, slice_t content);

#endif
