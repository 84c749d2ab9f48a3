#include "gateway/service/links/idempotency.h"

#include <sodium.h>

#include "proto/base/random.h"

enum { HASH_BYTES = 16, KEY_MAX_BYTES = 255 };

status_t idempotency_mark(const operation_t *operation, slice_t key, slice_t request,
                          draft_t *drafts, size_t count) {
    const caller_t *caller = &operation->caller;
    if (!key.len || key.len > KEY_MAX_BYTES)
        return field_refuse(operation->problem, "Idempotency-Key", "must have 1 to %d bytes",
                            KEY_MAX_BYTES);
    /* Guests share a tenant, but must not see one another's links. */
    slice_t guest = caller->is_guest ? address_text(operation->arena, &caller->address) : SLICE("");
    slice_t scoped =
        arena_printf(operation->arena, "%.*s %.*s %.*s", SLICE_ARG(caller->tenant.tenant_id),
                     SLICE_ARG(guest), SLICE_ARG(key));
    char hex[2 * HASH_BYTES + 1];
    sodium_bin2hex(hex, sizeof hex,
                   (const uint8_t *)operation_hash(operation, 0, scoped, HASH_BYTES).ptr,
                   HASH_BYTES);

    idempotency_t claim = {.key = slice_of(hex),
                           .request = operation_hash(operation, 0, request, HASH_BYTES),
                           .seed = random_id()};
    idempotency_t first;
    exchange_t exchange = EXCHANGE(IDEMPOTENCY, &claim, &first);
    exchange.slot = code_slot(SLICE(""), claim.key);
    TRY(operation_ask(operation, &exchange));
    if (!slice_equal(first.request, claim.request))
        return problem_set(operation->problem, ST_KEY_REUSED,
                           "this Idempotency-Key was used with a different request in the last 24 "
                           "hours; use a new key for each request");
    for (size_t i = 0; i < count; i++)
        drafts[i].link.request_mark = first.seed + i;
    return ST_OK;
}
