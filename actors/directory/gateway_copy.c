/* Serving the copies of tenants, keys and domains that gateways keep. */
#include "actors/directory/handlers.h"
#include "actors/runtime/log_serving.h"
#include "storage/core/key.h"

enum { COPY_BYTES = 256 * 1024 };

status_t directory_copy_accounts(call_t *call) {
    account_records_t *reply = call->reply;
    key_builder_t first = {0};
    key_add_text(&first, ((const snapshot_request_t *)call->request)->from_key);
    /* The audit entries, which are most of the records, sort after all that are mirrored. */
    key_range_t range = {slice_at(first.bytes, first.len),
                         account_key(call->arena, ACCOUNT_TENANT + 1, SLICE(""))};
    cursor_t *cursor = cursor_open(&call->view, FAMILY_RECORDS, range, SCAN_FORWARD);
    size_t bytes = 0;
    slice_t key, value;
    while (!reply->more && cursor_next(cursor, &key, &value)) {
        if (!account_key_is_cached(key))
            continue;
        LIST_ADD(call->arena, reply->records) =
            (raw_record_t){arena_copy(call->arena, key), arena_copy(call->arena, value)};
        bytes += key.len + value.len;
        reply->more = bytes >= COPY_BYTES;
    }
    return cursor_close(&cursor);
}

status_t directory_list_changes(call_t *call) {
    change_list_t changes;
    TRY(call_follow_log(call, &changes));
    for (size_t i = 0; i < changes.count; i++) {
        const edit_list_t *edits = &changes.items[i].edits;
        for (size_t j = 0; j < edits->count; j++)
            if (account_key_is_cached(edits->items[j].key))
                LIST_ADD(call->arena, ((log_page_t *)call->reply)->records) =
                    (raw_record_t){edits->items[j].key, edits->items[j].value};
    }
    return ST_OK;
}
