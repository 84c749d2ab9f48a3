/* The log as gateways follow it: which links changed, so that they can drop them from their caches.
 */
#include "actors/runtime/log_serving.h"
#include "actors/shard/handlers.h"
#include "storage/shard/keys.h"

static void add_changed_links(call_t *call, const change_t *change, log_page_t *page) {
    for (size_t i = 0; i < change->edits.count; i++) {
        slice_t key = change->edits.items[i].key;
        if (shard_key_kind(key) == RECORD_LINK)
            LIST_ADD(call->arena, page->links) =
                (link_change_t){change->position.index, shard_key_name(key)};
    }
}

status_t shard_list_changes(call_t *call) {
    log_page_t *page = call->reply;
    change_list_t changes;
    ownership_t ownership;
    TRY(call_follow_log(call, &changes));
    TRY(ownership_load(&call->view, &ownership));
    page->slots = arena_copy(call->arena, slot_set_bytes(&ownership.owned));
    /* Copying and cleaning up change no link, and gateways distrust a slot that changes hands. */
    for (size_t i = 0; i < changes.count; i++)
        if (slot_set_has(&ownership.owned, changes.items[i].slot % SLOT_COUNT))
            add_changed_links(call, &changes.items[i], page);
    return ST_OK;
}
