/* What a request's headers say about who is visiting. */
#ifndef PROTO_MODEL_VISITOR_H
#define PROTO_MODEL_VISITOR_H

#include "proto/model/link.h"

/* The numbers are stored and sent, in three bits. */
typedef enum {
    DEVICE_UNKNOWN = 0,
    DEVICE_DESKTOP = 1,
    DEVICE_MOBILE = 2,
    DEVICE_TABLET = 3,
} device_t;

typedef enum { OS_UNKNOWN, OS_IOS, OS_ANDROID, OS_WINDOWS, OS_MACOS, OS_LINUX } os_t;

typedef struct {
    bool is_bot; /* a crawler, a link preview, a monitor, an HTTP library, or no user agent */
    device_t device;
    os_t os;
} agent_t;

/* Takes a few microseconds; the redirect path remembers the answers. */
agent_t agent_classify(slice_t user_agent);

/* As the API names them; any other number is "unknown". */
const char *device_name(device_t device);
const char *os_name(os_t os);

/* The lower-case host of a Referer header, written to `place`; empty when it names none. */
slice_t referrer_host(slice_t header, char place[DOMAIN_MAX_BYTES]);

#endif
