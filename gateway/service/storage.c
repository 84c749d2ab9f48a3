#include "gateway/service/storage.h"

enum { KIB_BYTES = 1024 };

static status_t charge_kib(const operation_t *operation, size_t kib) {
    charge_t charge = {LIMIT_TENANT_CHANGES, operation->caller.tenant.tenant_id};
    return !kib || operation->caller.is_operator
               ? ST_OK
               : limits_take(operation->service->limits, &charge, 1, (int64_t)kib,
                             operation->problem);
}

status_t storage_admit_changes(const operation_t *operation, size_t count, size_t bytes) {
    return charge_kib(operation, MAX(count, bytes / KIB_BYTES));
}

status_t storage_admit_edit(const operation_t *operation, const link_t *before,
                            const link_t *after) {
    arena_t *arena = operation->arena;
    slice_t from = ENCODE(arena, link, before), to = ENCODE(arena, link, after);
    return slice_equal(from, to) || link_is_only_disabled(arena, before, after)
               ? ST_OK
               : storage_admit_changes(operation, 1, from.len + to.len);
}

status_t storage_admit_links(const operation_t *operation, size_t count, size_t bytes) {
    return charge_kib(operation, MAX(count, bytes / KIB_BYTES) - count);
}
