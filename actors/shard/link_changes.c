/* The log as gateways follow it: which links changed, so that they can drop them from their caches.
 */
#include "actors/runtime/log_serving.h"
#include "actors/shard/handlers.h"
#include "storage/shard/keys.h"

static void add_changed_links(call_t *call, const change_t *change, link_changes_t *reply) {
    for (size_t i = 0; i < change->edits.count; i++) {
        slice_t key = change->edits.items[i].key;
        if (shard_key_kind(key) == RECORD_LINK)
            LIST_ADD(call->arena, reply->changes) =
                (link_change_t){change->position.index, shard_key_name(key)};
    }
}

status_t shard_list_changes(call_t *call) {
    link_changes_t *reply = call->reply;
    log_page_t page;
    TRY(call_follow_log(call, ((const changes_request_t *)call->request)->after, &page));
    ownership_t ownership;
    TRY(ownership_load(&call->view, &ownership));
    *reply = (link_changes_t){.through = page.through,
                              .missed = page.missed,
                              .more = page.more,
                              .slots = arena_copy(call->arena, slot_set_bytes(&ownership.owned))};
    /* Copying and cleaning up change no link, and gateways distrust a slot that changes hands. */
    for (size_t i = 0; i < page.changes.count; i++)
        if (slot_set_has(&ownership.owned, page.changes.items[i].slot % SLOT_COUNT))
            add_changed_links(call, &page.changes.items[i], reply);
    return ST_OK;
}
