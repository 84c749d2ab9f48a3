/* Telling systemd that a start is over, so that `systemctl start` returns then. */
#ifndef GATEWAY_MAIN_NODE_SERVICE_MANAGER_H
#define GATEWAY_MAIN_NODE_SERVICE_MANAGER_H

/* Sends READY=1 to $NOTIFY_SOCKET, if that is set. A failure is only logged. */
void service_manager_report_started(void);

#endif
