#include "gateway/http/sockets.h"

#include <dirent.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proto/base/slice.h"

static bool describe(int descriptor, ports_t ports, socket_info_t *info) {
    struct sockaddr_in local = {0};
    socklen_t len = sizeof local;
    if (getsockname(descriptor, (struct sockaddr *)&local, &len) != 0 ||
        local.sin_family != AF_INET)
        return false;
    *info = (socket_info_t){.descriptor = descriptor, .local_port = ntohs(local.sin_port)};
    if (info->local_port != ports.main && info->local_port != ports.metrics)
        return false;
    len = sizeof info->peer;
    if (getpeername(descriptor, (struct sockaddr *)&info->peer, &len) == 0)
        return true;
    int is_listening = 0;
    len = sizeof is_listening;
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &len);
    info->is_listening = is_listening;
    return is_listening;
}

void sockets_visit(ports_t ports, void (*visit)(const socket_info_t *info, void *context),
                   void *context) {
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        uint64_t descriptor;
        socket_info_t info;
        if (!slice_to_u64(slice_of(entry->d_name), &descriptor) ||
            !describe((int)descriptor, ports, &info))
            continue;
        /* Its owner may close it at any moment, and the number may pass to something else. */
        int copy = fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0);
        if (copy < 0)
            continue;
        if (describe(copy, ports, &info)) {
            info.original = (int)descriptor;
            visit(&info, context);
        }
        close(copy);
    }
    closedir(descriptors);
}

bool socket_is_stalled(const socket_info_t *info, int64_t duration_ms) {
    struct tcp_info tcp;
    socklen_t len = sizeof tcp;
    int unread;
    return getsockopt(info->descriptor, IPPROTO_TCP, TCP_INFO, &tcp, &len) == 0 &&
           tcp.tcpi_last_data_sent >= duration_ms &&
           ioctl(info->descriptor, FIONREAD, &unread) == 0 && unread == 0;
}
