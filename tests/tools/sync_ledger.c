/* Preloaded into a process, notes how much of each file a power cut would leave.
 *
 * Each sync adds "INODE LENGTH" to $SYNC_LEDGER/lengths. The file is also linked into that
 * directory, so that no later file gets its inode. Syncs of files whose names end in $SYNC_DROPPED
 * succeed without doing anything, as if the call had been removed.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static bool is_dropped(const char *descriptor_path) {
    char path[PATH_MAX];
    const char *ending = getenv("SYNC_DROPPED");
    ssize_t len = ending ? readlink(descriptor_path, path, sizeof path) : -1;
    return len >= 0 && (size_t)len >= strlen(ending) &&
           memcmp(path + len - strlen(ending), ending, strlen(ending)) == 0;
}

static void note(const char *ledger, const char *descriptor_path, const struct stat *file) {
    char path[PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s/%llu", ledger, (unsigned long long)file->st_ino);
    /* It fails for a file that is there already, or has been deleted. */
    if (linkat(AT_FDCWD, descriptor_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) != 0 &&
        access(path, F_OK) != 0)
        return;
    snprintf(path, sizeof path, "%s/lengths", ledger);
    int len = snprintf(line, sizeof line, "%llu %lld\n", (unsigned long long)file->st_ino,
                       (long long)file->st_size);
    int lengths = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (lengths < 0 || write(lengths, line, (size_t)len) != len)
        abort();
    close(lengths);
}

static int sync_and_note(long call, int descriptor) {
    char descriptor_path[64];
    snprintf(descriptor_path, sizeof descriptor_path, "/proc/self/fd/%d", descriptor);
    if (is_dropped(descriptor_path))
        return 0;
    /* What is written while the sync is under way is not safe. */
    struct stat before;
    const char *ledger = getenv("SYNC_LEDGER");
    bool is_file = fstat(descriptor, &before) == 0 && S_ISREG(before.st_mode);
    int result = (int)syscall(call, descriptor);
    if (result == 0 && is_file && ledger)
        note(ledger, descriptor_path, &before);
    return result;
}

EXPORTED int fsync(int fd) {
    return sync_and_note(SYS_fsync, fd);
}

EXPORTED int fdatasync(int fildes) {
    return sync_and_note(SYS_fdatasync, fildes);
}
