/* Serves the records that gateways keep a copy of, and the changes to them. */
#include "actors/directory/handlers.h"
#include "actors/runtime/log_serving.h"
#include "storage/directory/kinds.h"

enum { COPY_BYTES = 256 * 1024 };

status_t directory_copy_accounts(call_t *call) {
    /* The request has the last key that the gateway got, and the next possible key adds a NUL. */
    key_builder_t first = {0};
    key_add_text(&first, ((const log_query_t *)call->request)->from_key);
    key_range_t rest = {.first = slice_at(first.bytes, first.len)}, range;
    int64_t bytes_left = COPY_BYTES;
    status_t status = ST_OK;
    view_take_snapshot(&call->view);
    for (char kind = 0; status == ST_OK && (kind = record_kind_next(kind, KIND_CACHED));)
        if (record_kind_range(call->arena, kind, rest, &range))
            status = call_copy_range(call, range, NULL, &bytes_left);
    view_release_snapshot(&call->view);
    return status;
}

static bool is_cached(const call_t *call, raw_record_t record) {
    (void)call;
    return record_has_trait(record.key, KIND_CACHED);
}

status_t directory_list_changes(call_t *call) {
    return call_list_changed_records(call, READ_BY_GATEWAY, is_cached);
}
