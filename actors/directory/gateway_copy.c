/* Serving the copies of tenants, keys and domains that gateways keep. */
#include "actors/directory/handlers.h"
#include "actors/runtime/log_serving.h"
#include "storage/core/key.h"

enum { COPY_BYTES = 256 * 1024 };

status_t directory_copy_accounts(call_t *call) {
    account_records_t *reply = call->reply;
    key_builder_t first = {0};
    key_add_text(&first, ((const snapshot_request_t *)call->request)->after_key);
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
            (account_record_t){arena_copy(call->arena, key), arena_copy(call->arena, value)};
        bytes += key.len + value.len;
        reply->more = bytes >= COPY_BYTES;
    }
    return cursor_close(&cursor);
}

status_t directory_list_changes(call_t *call) {
    account_records_t *reply = call->reply;
    log_page_t page;
    TRY(call_follow_log(call, ((const changes_request_t *)call->request)->after, &page));
    *reply = (account_records_t){.through = page.through, .missed = page.missed, .more = page.more};
    for (size_t i = 0; i < page.changes.count; i++) {
        const edit_list_t *edits = &page.changes.items[i].edits;
        for (size_t j = 0; j < edits->count; j++)
            if (account_key_is_cached(edits->items[j].key))
                LIST_ADD(call->arena, reply->records) =
                    (account_record_t){edits->items[j].key, edits->items[j].value};
    }
    return ST_OK;
}
