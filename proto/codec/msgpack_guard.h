/* msgpack-c reserves memory for whatever count a header claims, so five bytes can ask for
 * gigabytes. This walk comes first and allocates nothing. */
#ifndef PROTO_CODEC_MSGPACK_GUARD_H
#define PROTO_CODEC_MSGPACK_GUARD_H

#include "proto/base/slice.h"

enum { MSGPACK_MAX_VALUES = 1 << 20 };

/* Whether `bytes` is exactly one whole value, made of at most MSGPACK_MAX_VALUES values. */
bool msgpack_is_safe(slice_t bytes);

#endif
