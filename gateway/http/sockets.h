/* civetweb keeps its descriptors to itself. These find them among the process's own. */
#ifndef GATEWAY_HTTP_SOCKETS_H
#define GATEWAY_HTTP_SOCKETS_H

#include <netinet/in.h>
#include <stdbool.h>

typedef struct {
    int descriptor; /* a copy, which lasts for the visit */
    int original;   /* safe to use only on the thread that serves the connection */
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

/* Whether a connection has had no reply for that long and has nothing waiting to be read. */
bool socket_is_stalled(const socket_info_t *info, int64_t duration_ms);

#endif
