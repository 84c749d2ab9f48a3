#include "gateway/service/imports/storing.h"

#include "gateway/service/links/create.h"
#include "gateway/service/links/cycles.h"
#include "gateway/service/imports/send.h"

/* Parcels that are still open. */
typedef struct {
    parcel_t **parcels;
    arrival_t *arrivals;
    size_t count;
} open_t;

status_t storing_begin(storing_t *self, const operation_t *operation, bool is_dry_run) {
    const tenant_t *tenant = &operation->caller.tenant;
    *self = (storing_t){is_dry_run ? rehearsal_new() : NULL, UINT64_MAX};
    if (!is_dry_run || !tenant->link_quota.is_set)
        return ST_OK;
    link_count_t count;
    TRY(quotas_count_links(operation->gateway->quotas, operation->arena, tenant->tenant_id, &count,
                           operation->problem));
    self->room =
        tenant->link_quota.limit > count.links ? tenant->link_quota.limit - count.links : 0;
    return ST_OK;
}

void storing_free(storing_t *self) {
    rehearsal_destroy(&self->rehearsal);
}

static void keep_open(open_t *open) {
    size_t kept = 0;
    for (size_t i = 0; i < open->count; i++)
        if (open->parcels[i]->fate == FATE_OPEN)
            open->parcels[kept++] = open->parcels[i];
    open->count = kept;
}

/* For any arrival but a new one. The parcel stays open if it has another code to try. */
static void meet_holder(const operation_t *operation, parcel_t *parcel, arrival_t arrival) {
    link_t *link = &parcel->entry.link;
    problem_t problem;
    if (arrival == ARRIVAL_EQUAL || (arrival == ARRIVAL_SIMILAR && !parcel->is_derived)) {
        parcel->fate = FATE_UNCHANGED;
        return;
    }
    if (arrival >= ARRIVAL_INVALID) {
        problem_set(&problem, ST_BAD_REQUEST, "its shard found the link invalid");
    } else if (parcel->is_derived) {
        parcel->salt++;
        if (link_derive_code(operation, link, true, &parcel->salt, &problem) == ST_OK)
            return;
    } else {
        problem_set(
            &problem, ST_ALIAS_TAKEN,
            arrival == ARRIVAL_RETIRED
                ? "the code \"%.*s\" is retired: its link is gone, and a code is never reused"
                : "the code \"%.*s\" is taken by another link, which is never overwritten",
            SLICE_ARG(link->name.code));
    }
    parcel_reject(parcel, operation->arena, &problem);
}

static void reject_for_quota(parcel_t *parcel) {
    parcel->fate = FATE_REJECTED;
    parcel->entry.reason = SLICE("the tenant has reached its quota of links; delete some or have "
                                 "link_quota raised, and import the file again");
}

static status_t rehearse(storing_t *self, const operation_t *operation, open_t *open) {
    TRY(shipping_send(operation, open->parcels, open->count, true, open->arrivals));
    for (size_t i = 0; i < open->count; i++) {
        parcel_t *parcel = open->parcels[i];
        arrival_t arrival = open->arrivals[i];
        if (arrival == ARRIVAL_NEW)
            arrival = rehearsal_find(self->rehearsal, operation->arena, &parcel->entry.link);
        if (arrival != ARRIVAL_NEW) {
            meet_holder(operation, parcel, arrival);
        } else if (!self->room && !parcel_is_retired_code(parcel)) {
            reject_for_quota(parcel);
        } else {
            self->room -= !parcel_is_retired_code(parcel);
            rehearsal_add(self->rehearsal, operation->arena, &parcel->entry.link);
            parcel->fate = FATE_CREATED;
        }
    }
    return ST_OK;
}

/* `made` counts the links that take up quota. */
static status_t write_links(const operation_t *operation, const open_t *open, size_t *made) {
    TRY(shipping_send(operation, open->parcels, open->count, false, open->arrivals));
    for (size_t i = 0; i < open->count; i++) {
        parcel_t *parcel = open->parcels[i];
        if (open->arrivals[i] != ARRIVAL_NEW) {
            meet_holder(operation, parcel, open->arrivals[i]);
            continue;
        }
        parcel->fate = FATE_CREATED;
        cache_invalidate(operation->gateway->cache, &parcel->entry.link.name, UINT64_MAX);
        *made += !parcel_is_retired_code(parcel);
    }
    return ST_OK;
}

/* Links that are there already need no room, so a trial weeds them out first. */
static status_t write_within_quota(const operation_t *operation, open_t *open) {
    gateway_t *gateway = operation->gateway;
    const tenant_t *tenant = &operation->caller.tenant;
    TRY(shipping_send(operation, open->parcels, open->count, true, open->arrivals));
    size_t wanted = 0, admitted = 0, made = 0;
    for (size_t i = 0; i < open->count; i++) {
        if (open->arrivals[i] != ARRIVAL_NEW)
            meet_holder(operation, open->parcels[i], open->arrivals[i]);
        else
            wanted += !parcel_is_retired_code(open->parcels[i]);
    }
    status_t status = wanted ? quotas_admit(gateway->quotas, operation->arena, tenant, wanted,
                                            &admitted, operation->problem)
                             : ST_OK;
    if (status != ST_OK && status != ST_QUOTA)
        return status;
    open_t going = {ARENA_ARRAY(operation->arena, parcel_t *, open->count), open->arrivals, 0};
    for (size_t i = 0, room = admitted; i < open->count; i++) {
        parcel_t *parcel = open->parcels[i];
        if (open->arrivals[i] != ARRIVAL_NEW)
            continue;
        if (room || parcel_is_retired_code(parcel)) {
            room -= !parcel_is_retired_code(parcel);
            going.parcels[going.count++] = parcel;
        } else if (status == ST_QUOTA) {
            reject_for_quota(parcel);
            metric_add(gateway->metrics, METRIC_QUOTA_REFUSALS, 1);
        }
    }
    status = write_links(operation, &going, &made);
    if (admitted)
        quotas_settle(gateway->quotas, tenant, admitted, status == ST_OK ? made : admitted);
    return status;
}

/* Finds the links that version 1 made from the same rows, and gives the other rows a new code. */
static status_t look_under_old_codes(const operation_t *operation, open_t *open) {
    open_t looking = {ARENA_ARRAY(operation->arena, parcel_t *, open->count), open->arrivals, 0};
    do {
        looking.count = 0;
        for (parcel_t **each = open->parcels; each < open->parcels + open->count; each++)
            if ((*each)->fate == FATE_OPEN && (*each)->is_derived &&
                link_salt_is_outdated(operation, (*each)->salt))
                looking.parcels[looking.count++] = *each;
        TRY(shipping_send(operation, looking.parcels, looking.count, true, looking.arrivals));
        for (size_t i = 0; i < looking.count; i++) {
            parcel_t *parcel = looking.parcels[i];
            if (looking.arrivals[i] != ARRIVAL_NEW) {
                meet_holder(operation, parcel, looking.arrivals[i]);
                continue;
            }
            parcel->salt = FIRST_CURRENT_SALT;
            TRY(link_derive_code(operation, &parcel->entry.link, true, &parcel->salt,
                                 operation->problem));
        }
    } while (looking.count);
    keep_open(open);
    return ST_OK;
}

static status_t settle(storing_t *self, const operation_t *operation, open_t *open) {
    TRY(look_under_old_codes(operation, open));
    for (; open->count; keep_open(open)) {
        if (self->rehearsal)
            TRY(rehearse(self, operation, open));
        else if (operation->caller.tenant.link_quota.is_set)
            TRY(write_within_quota(operation, open));
        else
            TRY(write_links(operation, open, &(size_t){0}));
    }
    return ST_OK;
}

static status_t settle_all(storing_t *self, const operation_t *operation, batch_t *batch) {
    open_t open = {ARENA_ARRAY(operation->arena, parcel_t *, batch->count),
                   ARENA_ARRAY(operation->arena, arrival_t, batch->count), 0};
    for (parcel_t *parcel = batch->parcels; parcel < batch->parcels + batch->count; parcel++) {
        if (parcel->may_loop) {
            /* A loop check must see the links before it. */
            TRY(settle(self, operation, &open));
            status_t status = loops_check(operation, &parcel->entry.link);
            if (status == ST_REDIRECT_LOOP)
                parcel_reject(parcel, operation->arena, operation->problem);
            else
                TRY(status);
        }
        if (parcel->fate == FATE_OPEN)
            open.parcels[open.count++] = parcel;
    }
    return settle(self, operation, &open);
}

status_t storing_store(storing_t *self, const operation_t *operation, batch_t *batch) {
    status_t status = settle_all(self, operation, batch);
    if (self->rehearsal)
        return status;
    screening_audit(operation, batch->blocks);
    /* One that is still open may have been made all the same. */
    for (const parcel_t *each = batch->parcels; each < batch->parcels + batch->count; each++)
        if ((each->fate == FATE_CREATED || each->fate == FATE_OPEN) &&
            !parcel_is_retired_code(each))
            screening_follow_up(operation, &each->entry.link, &each->screening);
    return status;
}
