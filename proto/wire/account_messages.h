/* Bodies of the messages about tenants, keys and domains. */
#ifndef PROTO_WIRE_ACCOUNT_MESSAGES_H
#define PROTO_WIRE_ACCOUNT_MESSAGES_H

#include "proto/model/accounts/accounts.h"
#include "proto/model/accounts/kept_reply.h"
#include "proto/model/accounts/quota_ledger.h"
#include "proto/model/accounts/session.h"
#include "proto/wire/envelope.h"

/* clang-format off */
/* Each names its record's version as it was read; 0 makes a new one. */
#define TENANT_WRITE_FIELDS(F, R) \
    F(R, 1, tenant, tenant) \
    F(R, 2, author, author) \
    F(R, 3, request_digest, digest)
RECORD(tenant_write, TENANT_WRITE_FIELDS);

#define KEY_WRITE_FIELDS(F, R) \
    F(R, 1, api_key, key) \
    F(R, 2, author, author) \
    F(R, 3, flag, keeps_issued) /* a revocation leaves the keys that this one issued */ \
    F(R, 4, request_digest, digest)
RECORD(key_write, KEY_WRITE_FIELDS);

#define DOMAIN_WRITE_FIELDS(F, R) \
    F(R, 1, domain, domain) \
    F(R, 2, author, author) \
    F(R, 3, flag, is_proved) /* by DNS, which takes the domain from whoever had it */ \
    F(R, 4, request_digest, digest)
RECORD(domain_write, DOMAIN_WRITE_FIELDS);

/* Either may be empty. Does nothing, with ST_INVALID_KEY, if the one to end is not there. */
#define SESSION_SWAP_FIELDS(F, R) \
    F(R, 1, session, ended) \
    F(R, 2, session, begun)
RECORD(session_swap, SESSION_SWAP_FIELDS);
/* clang-format on */

#endif
