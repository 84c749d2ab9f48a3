/* How much memory the system lets this process have, and how much it has. */
#ifndef PROTO_BASE_MEMORY_LIMIT_H
#define PROTO_BASE_MEMORY_LIMIT_H

#include <stddef.h>

/* In bytes. */
typedef struct {
    size_t machine;
    size_t cgroup; /* the lowest limit on its group or one above, in version 1 or 2; 0 for none */
} memory_limit_t;

/* `root` goes before the paths under /proc and /sys, and is empty except in tests. A file that
 * cannot be read sets no limit. */
memory_limit_t memory_limit_find(const char *root);

/* With the pages of the program and its libraries. 0 without /proc. */
size_t memory_resident_bytes(void);

#endif
