/* Bodies of the messages about membership and ID ranges. */
#ifndef PROTO_WIRE_CLUSTER_MESSAGES_H
#define PROTO_WIRE_CLUSTER_MESSAGES_H

#include "proto/model/cluster/cluster.h"

typedef enum { RANGE_ACTIVE = 0, RANGE_EXHAUSTED = 1, RANGE_EXPIRED = 2 } range_status_t;

/* clang-format off */
#define JOIN_FIELDS(F, R) \
    F(R, 1, member, member) \
    F(R, 2, u64, deployment) /* 0 the first time */ \
    F(R, 3, flag, replace_lost)
RECORD(join, JOIN_FIELDS);

#define JOINED_FIELDS(F, R) \
    F(R, 1, u64, deployment)
RECORD(joined, JOINED_FIELDS);

/* Waits for a version other than this one; the reply is empty when none came. */
#define CLUSTER_WATCH_FIELDS(F, R) \
    F(R, 1, u64, version)
RECORD(cluster_watch, CLUSTER_WATCH_FIELDS);

#define CONFIGURE_FIELDS(F, R) \
    F(R, 1, text, base_url) \
    F(R, 2, bytes, admin_key_hash) \
    F(R, 3, i64, admin_key_written_at_ms)
RECORD(configure, CONFIGURE_FIELDS);

/* A process, such as a gateway, that has lately sent an actor requests from an older program. */
#define OLDER_SENDER_FIELDS(F, R) \
    F(R, 1, u64, program) \
    F(R, 2, text, address) /* empty when it is not known */ \
    F(R, 3, flag, is_gateway)
RECORD(older_sender, OLDER_SENDER_FIELDS);
LIST(older_sender);

#define VERSION_STATUS_FIELDS(F, R) \
    F(R, 1, u64, format)          /* of its data directory, as stored */ \
    F(R, 2, flag, has_just_started) /* so a live gateway may not have reached it yet */ \
    F(R, 3, older_sender_list, older_senders)
RECORD(version_status, VERSION_STATUS_FIELDS);

#define VERSION_REPORT_FIELDS(F, R) \
    F(R, 1, u64, surveyed) /* the version of the cluster record whose members were asked */ \
    F(R, 2, u64, deployment_version) \
    F(R, 3, upgrade, upgrade)
RECORD(version_report, VERSION_REPORT_FIELDS);

#define RANGE_FIELDS(F, R) \
    F(R, 1, u64, id) \
    F(R, 2, u64, service_instance_id) \
    F(R, 3, u64, start_range) \
    F(R, 4, u64, end_range) /* inclusive */ \
    F(R, 5, i64, allocated_at_ms) \
    F(R, 6, i64, expires_at_ms) \
    F(R, 7, u64, status)
RECORD(range, RANGE_FIELDS);
LIST(range);

#define LEASE_REQUEST_FIELDS(F, R) \
    F(R, 1, u64, service_instance_id) \
    F(R, 2, u64_list, exhausted) /* ids of this instance's ranges that are used up */
RECORD(lease_request, LEASE_REQUEST_FIELDS);

#define LEASE_FIELDS(F, R) \
    F(R, 1, range, range) \
    F(R, 2, bytes, permutation_key)
RECORD(lease, LEASE_FIELDS);

#define RANGE_TABLE_FIELDS(F, R) \
    F(R, 1, u64, current_counter) \
    F(R, 2, range_list, ranges) /* the newest, newest first */
RECORD(range_table, RANGE_TABLE_FIELDS);
/* clang-format on */

#endif
