/* Preloaded into a process, makes every sync fail with EIO while the file $DISK_FAILS exists. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static int sync_or_fail(long call, int descriptor) {
    const char *flag = getenv("DISK_FAILS");
    if (!flag || access(flag, F_OK) != 0)
        return (int)syscall(call, descriptor);
    errno = EIO;
    return -1;
}

EXPORTED int fsync(int fd) {
    return sync_or_fail(SYS_fsync, fd);
}

EXPORTED int fdatasync(int fildes) {
    return sync_or_fail(SYS_fdatasync, fildes);
}
