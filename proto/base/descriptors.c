#include "proto/base/descriptors.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "proto/base/log.h"

static struct rlimit current_limit(void) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return files;
}

uint64_t descriptors_raise_limit(void) {
    struct rlimit files = current_limit();
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return current_limit().rlim_cur;
}

status_t descriptors_exhausted(problem_t *problem) {
    return problem_set(problem, ST_UNAVAILABLE,
                       "out of file descriptors: the limit on open files is %" PRIu64
                       ". " DESCRIPTORS_REMEDY,
                       (uint64_t)current_limit().rlim_cur);
}

void descriptors_log_exhausted(void) {
    problem_t problem;
    descriptors_exhausted(&problem);
    log_rarely(LEVEL_ERROR, "node", "%s", problem.detail);
}
