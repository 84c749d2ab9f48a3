#include "gateway/main/node/service_manager.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/base/log.h"
#include "proto/base/slice.h"

/* One datagram is all of sd_notify(3), so systems without libsystemd need not get it. */
static int send_to(slice_t path, slice_t message) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (path.len >= sizeof address.sun_path)
        return ENAMETOOLONG;
    slice_copy_to(address.sun_path, path);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0'; /* an abstract name */
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0)
        return errno;
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + path.len;
    ssize_t sent = sendto(sender, message.ptr, message.len, 0, (struct sockaddr *)&address, size);
    int error = sent < 0 ? errno : 0;
    close(sender);
    return error;
}

void service_manager_report_started(void) {
    const char *path = getenv("NOTIFY_SOCKET");
    int error = path && path[0] ? send_to(slice_of(path), SLICE("READY=1")) : 0;
    if (error)
        log_warning("node", "cannot tell the service manager at %s of the start: %s", path,
                    strerror(error));
}
