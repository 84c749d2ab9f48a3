/* civetweb keeps its descriptors to itself. These find them among the process's own. */
#ifndef GATEWAY_HTTP_SOCKETS_H
#define GATEWAY_HTTP_SOCKETS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int descriptor; /* a copy, which lasts for the visit */
    unsigned local_port;
    bool is_listening;
    struct sockaddr_in peer; /* unless it is listening */
} socket_info_t;

typedef struct {
    unsigned main;
    unsigned metrics; /* 0 for none */
} ports_t;

/* Visits the listeners on those ports and the connections that they have accepted. */
void sockets_visit(ports_t ports, void (*visit)(const socket_info_t *info, void *context),
                   void *context);

/* A connection's addresses in one number, which is never 0. */
uint64_t socket_identity(struct in_addr peer, unsigned peer_port, unsigned local_port);
uint64_t socket_identity_of(const socket_info_t *info);
/* civetweb's own descriptor, which only the thread that serves the connection may use. -1 if there
 * is none, as after a reset. */
int sockets_find(ports_t ports, uint64_t identity);

/* Whether exactly that many bytes have been read from a connection. */
bool socket_has_given(int descriptor, uint64_t bytes);

/* Whether a connection has had no reply for that long and has nothing waiting to be read. */
bool socket_is_stalled(const socket_info_t *info, int64_t duration_ms);

#endif
