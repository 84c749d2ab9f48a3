#include "storage/shard/allowances.h"

#include "proto/model/links/code.h"
#include "storage/shard/keys.h"
#include "storage/shard/links.h"

status_t allowances_load(const view_t *view, const link_name_t *name, allowance_t *allowance) {
    status_t status = VIEW_LOAD(
        view, FAMILY_RECORDS, shard_key(view->arena, RECORD_ALLOWANCE, name), allowance, allowance);
    if (status == ST_NOT_FOUND)
        *allowance = (allowance_t){.name = *name};
    return allow_missing(status);
}

void allowances_put(const view_t *view, change_t *change, allowance_t allowance) {
    allowance.revision++;
    change->slot = code_slot(allowance.name.domain, allowance.name.code);
    change_put(change, view->arena, shard_key(view->arena, RECORD_ALLOWANCE, &allowance.name),
               ENCODE(view->arena, allowance, &allowance));
}

bool allowances_expire_link(const view_t *view, change_t *change, const link_t *link,
                            const allowance_t *allowance, author_t author, history_form_t form) {
    const behaviour_t *behaviour = &link->behaviour;
    if (!behaviour->max_clicks || behaviour->spent_at_ms ||
        allowance_spent(allowance) < behaviour->max_clicks)
        return false;
    link_t spent = *link;
    spent.behaviour.spent_at_ms = author.at_us / 1000;
    spent.last_edit = author;
    spent.version++;
    links_update(view, change, link, &spent, form);
    return true;
}
