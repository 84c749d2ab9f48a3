/* Allocation and invariants. Every size is bounded before it gets here, so running out of memory
 * is the machine's failure and ends the process. */
#ifndef PROTO_BASE_MEMORY_H
#define PROTO_BASE_MEMORY_H

#include <stddef.h>

/* As in <sys/param.h>, which would also declare all of <unistd.h> in every file. */
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For what only our own bug can break, never for input. Stays on in release builds. */
#define INVARIANT(condition)                                                                       \
    ((condition) ? (void)0 : invariant_failed(#condition, __FILE__, __LINE__))
_Noreturn void invariant_failed(const char *condition, const char *file, int line);

/* Zeroed. */
void *memory_new(size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));

#endif
