#include "gateway/http/sockets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/tcp.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "proto/base/slice.h"

/* More than the most connections that can have been open, and then closed, below one that is. */
enum { LONGEST_GAP = 10000, COUNTING_TRIES = 3 };

/* Held while a visit has a copy of a descriptor, which a search must not take for the original. */
static pthread_mutex_t copying = PTHREAD_MUTEX_INITIALIZER;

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
        pthread_mutex_lock(&copying);
        int copy = fcntl((int)descriptor, F_DUPFD_CLOEXEC, 0);
        if (copy >= 0) {
            if (describe(copy, ports, &info))
                visit(&info, context);
            close(copy);
        }
        pthread_mutex_unlock(&copying);
    }
    closedir(descriptors);
}

uint64_t socket_identity(struct in_addr peer, unsigned peer_port, unsigned local_port) {
    return (uint64_t)peer.s_addr << 32 | peer_port << 16 | local_port;
}

uint64_t socket_identity_of(const socket_info_t *info) {
    return socket_identity(info->peer.sin_addr, ntohs(info->peer.sin_port), info->local_port);
}

static bool has_identity(int descriptor, ports_t ports, uint64_t identity) {
    socket_info_t info;
    pthread_mutex_lock(&copying);
    bool has = describe(descriptor, ports, &info) && socket_identity_of(&info) == identity;
    pthread_mutex_unlock(&copying);
    return has;
}

/* Descriptors are handed out lowest first, so trying each number is quicker than listing them. */
int sockets_find(ports_t ports, uint64_t identity) {
    for (int descriptor = 0, gap = 0; gap < LONGEST_GAP; descriptor++) {
        struct sockaddr_in peer = {0};
        bool has_peer =
            getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
        gap = !has_peer && errno == EBADF ? gap + 1 : 0;
        if (has_peer &&
            socket_identity(peer.sin_addr, ntohs(peer.sin_port), (uint16_t)identity) == identity &&
            has_identity(descriptor, ports, identity))
            return descriptor;
    }
    return -1;
}

bool socket_has_given(int descriptor, uint64_t bytes) {
    /* In this order, bytes that arrive between the two calls can only make the count too high. */
    for (int tries = 0; tries < COUNTING_TRIES; tries++) {
        int unread;
        struct tcp_info tcp = {0};
        if (ioctl(descriptor, FIONREAD, &unread) != 0 ||
            getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &tcp, &(socklen_t){sizeof tcp}) != 0)
            return false;
        if (tcp.tcpi_bytes_received - (uint64_t)unread == bytes)
            return true;
    }
    return false;
}

bool socket_is_stalled(const socket_info_t *info, int64_t duration_ms) {
    struct tcp_info tcp;
    socklen_t len = sizeof tcp;
    int unread;
    return getsockopt(info->descriptor, IPPROTO_TCP, TCP_INFO, &tcp, &len) == 0 &&
           tcp.tcpi_last_data_sent >= duration_ms &&
           ioctl(info->descriptor, FIONREAD, &unread) == 0 && unread == 0;
}
