#include "gateway/service/links/insert.h"

#include "gateway/service/links/content.h"
#include "gateway/service/links/cycles.h"
#include "gateway/service/links/links.h"
#include "gateway/service/storage.h"
#include "proto/model/links/generated_code.h"

enum { MAX_GENERATED_TRIES = 512, MAX_SALTS = 64, ROUND_SIZE = 250, HASH_BYTES = 16 };

typedef enum { STEP_DONE, STEP_LOOK, STEP_INSERT } step_t;

/* The state of one draft's insertion. */
typedef struct {
    draft_t *draft;
    step_t step;
    int tries;        /* codes given up */
    bool has_clashed; /* an insert of the present code was refused */
    bool has_met_quota;
    link_request_t look;
    link_t holder;
    screening_t screening;
} progress_t;

typedef struct {
    const operation_t *operation;
    slot_set_t down; /* the slots of shards that were found to be down */
    decision_list_t blocks;
} batch_t;

static bool is_derived(const draft_t *draft) {
    return !draft->link.is_alias && (draft->dedupe || draft->link.request_mark);
}

/* What makes two dedupe requests equal. Stored codes depend on these bytes, and since empty fields
 * are left out, new options do not change them. */
static slice_t dedupe_key_of(arena_t *arena, const link_t *link) {
    link_t key = {.name.domain = link->name.domain,
                  .tenant_id = link->tenant_id,
                  .behaviour = link->behaviour};
    return ENCODE(arena, link, &key);
}

static bool has_current_salts(const operation_t *operation) {
    return cluster_deployment_version(&operation->cluster) >= DEPLOYMENT_V2;
}

bool link_salt_is_outdated(const operation_t *operation, int salt) {
    return salt < FIRST_CURRENT_SALT && has_current_salts(operation);
}

static slice_t code_of_salt(const operation_t *operation, slice_t source, int salt,
                            unsigned region) {
    arena_t *arena = operation->arena;
    uint64_t hash = big_endian_read(
        slice_head(operation_hash(operation, (uint64_t)salt, source, HASH_BYTES), 8));
    if (salt < FIRST_CURRENT_SALT)
        return generated_code_of_hash(arena, hash, region);
    slice_t key = derived_code_key(arena, operation->cluster.hash_key);
    return generated_code_of_id(arena, (const uint8_t *)key.ptr, hash % DERIVED_CODE_IDS, region);
}

status_t link_derive_code(const operation_t *operation, link_t *link, bool dedupe, int *salt,
                          problem_t *problem) {
    slice_t source = dedupe ? dedupe_key_of(operation->arena, link)
                            : ENCODE(operation->arena, u64, &link->request_mark);
    /* Equal requests must meet at one code, whichever region they come to. */
    unsigned region = dedupe ? HOME_REGION : (unsigned)operation->cluster.region_ownership.own;
    if (operation->cluster.hash_key_version >= DEPLOYMENT_V2 &&
        link_salt_is_outdated(operation, *salt))
        *salt = FIRST_CURRENT_SALT;
    for (; *salt < MAX_SALTS + (has_current_salts(operation) ? FIRST_CURRENT_SALT : 0); ++*salt) {
        link->name.code = code_of_salt(operation, source, *salt, region);
        if (!code_is_reserved(link->name.code))
            return ST_OK;
    }
    return problem_set(
        problem, ST_NO_FREE_CODE,
        "%d equal links were made and then changed or deleted; send this one without dedupe",
        MAX_SALTS);
}

static status_t generate_code(const batch_t *batch, progress_t *self) {
    const operation_t *operation = batch->operation;
    link_name_t *name = &self->draft->link.name;
    for (; self->tries < MAX_GENERATED_TRIES && slot_set_count(&batch->down) < SLOT_COUNT;
         self->tries++) {
        TRY(id_pool_next_code(operation->service->ids, operation->arena,
                              operation->service->settings->actor_timeout_ms, &name->code,
                              &self->draft->problem));
        if (!slot_set_has(&batch->down, code_slot(name->domain, name->code)))
            return ST_OK;
    }
    return problem_set(&self->draft->problem, ST_UNAVAILABLE,
                       "the shards are down; try again shortly");
}

static void start_on_code(const batch_t *batch, progress_t *self) {
    draft_t *draft = self->draft;
    status_t status = draft->link.is_alias ? ST_OK
                      : is_derived(draft)
                          ? link_derive_code(batch->operation, &draft->link, draft->dedupe,
                                             &self->tries, &draft->problem)
                          : generate_code(batch, self);
    self->has_clashed = false;
    self->step = status != ST_OK                             ? STEP_DONE
                 : draft->dedupe || draft->link.request_mark ? STEP_LOOK
                                                             : STEP_INSERT;
}

static void try_next_code(const batch_t *batch, progress_t *self) {
    self->tries++;
    start_on_code(batch, self);
}

static void finish(progress_t *self, const problem_t *outcome) {
    self->draft->problem = *outcome;
    self->step = STEP_DONE;
    if (outcome->status == ST_ALIAS_TAKEN || outcome->status == ST_ALIAS_RETIRED)
        problem_blame(&self->draft->problem, "custom_alias", outcome->status);
}

static void after_look(const batch_t *batch, progress_t *self, exchange_t *exchange) {
    arena_t *arena = batch->operation->arena;
    draft_t *draft = self->draft;
    status_t status = exchange->problem.status;
    bool is_own = status == ST_OK && draft->link.request_mark &&
                  self->holder.request_mark == draft->link.request_mark;
    bool is_equal =
        status == ST_OK && draft->dedupe &&
        slice_equal(dedupe_key_of(arena, &self->holder), dedupe_key_of(arena, &draft->link));
    if (is_own || is_equal) {
        draft->link = self->holder;
        draft->is_duplicate = !is_own;
        operation_t own = *batch->operation;
        own.problem = &exchange->problem;
        if (link_check_not_deleted(&draft->link, own.problem) == ST_OK && !is_own)
            link_check_not_revoked(&own, &draft->link);
        finish(self, &exchange->problem);
    } else if (status == ST_OK && !draft->link.is_alias) {
        try_next_code(batch, self);
    } else if (status == ST_NOT_FOUND && is_derived(draft) &&
               link_salt_is_outdated(batch->operation, self->tries)) {
        self->tries = FIRST_CURRENT_SALT;
        start_on_code(batch, self);
    } else if (status == ST_OK || status == ST_NOT_FOUND) {
        self->step = STEP_INSERT; /* for an alias that is held, the shard words the refusal */
    } else {
        finish(self, &exchange->problem);
    }
}

static void after_insert(batch_t *batch, progress_t *self, const exchange_t *exchange) {
    const cluster_t *cluster = &batch->operation->cluster;
    const draft_t *draft = self->draft;
    status_t status = exchange->problem.status;
    bool is_clash = status == ST_ALIAS_TAKEN || status == ST_ALIAS_RETIRED;
    bool is_generated = !draft->link.is_alias && !is_derived(draft);
    const member_t *shard = cluster_slot_owner(cluster, exchange->slot);
    if (is_clash && !self->has_clashed && (draft->dedupe || draft->link.request_mark)) {
        /* Most likely an equal request got there first. */
        self->has_clashed = true;
        self->step = STEP_LOOK;
    } else if (is_clash && !draft->link.is_alias) {
        try_next_code(batch, self);
    } else if (is_generated && status == ST_UNAVAILABLE && !exchange->maybe_applied &&
               !exchange->elsewhere && shard) {
        /* Another code is tried only if this one was never sent, or there could be two links. */
        slot_set_t slots = cluster_slots_of(cluster, shard->id);
        slot_set_add_all(&batch->down, &slots);
        try_next_code(batch, self);
    } else {
        finish(self, &exchange->problem);
        if (status == ST_OK || exchange->maybe_applied)
            screening_follow_up(batch->operation, &draft->link, &self->screening);
    }
}

static void after_no_admission(const operation_t *operation, progress_t *self,
                               const problem_t *problem, bool has_storage) {
    bool is_full = problem->status == ST_QUOTA;
    if (is_full && !self->has_met_quota &&
        (self->draft->dedupe || self->draft->link.request_mark)) {
        /* An equal request may have taken the last place. */
        self->has_met_quota = true;
        self->step = STEP_LOOK;
        return;
    }
    metric_add(operation->service->metrics, METRIC_QUOTA_REFUSALS, is_full && has_storage);
    finish(self, problem);
}

/* How many of the inserts that are due may go now. When none may, they are all refused. */
static quota_grant_t admit_inserts(const operation_t *operation, progress_t *all, size_t count) {
    const service_t *service = operation->service;
    size_t wanted = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].step == STEP_INSERT) {
            wanted++;
            bytes += ENCODE(operation->arena, link, &all[i].draft->link).len;
        }
    }
    quota_grant_t grant = {0};
    problem_t problem;
    operation_t own = *operation;
    own.problem = &problem;
    bool has_storage = wanted && storage_admit_links(&own, wanted, bytes) == ST_OK;
    if (!wanted || (has_storage &&
                    quotas_admit(service->quotas, &own.caller.tenant, wanted,
                                 service->settings->actor_timeout_ms, &grant, &problem) == ST_OK))
        return grant;
    for (size_t i = 0; i < count; i++)
        if (all[i].step == STEP_INSERT)
            after_no_admission(operation, &all[i], &problem, has_storage);
    return grant;
}

static exchange_t exchange_for(progress_t *self) {
    const link_t *link = &self->draft->link;
    self->look.name = link->name;
    exchange_t exchange = self->step == STEP_LOOK ? EXCHANGE(LINK_GET, &self->look, &self->holder)
                                                  : EXCHANGE(LINK_CREATE, link, NULL);
    exchange.slot = code_slot(link->name.domain, link->name.code);
    return exchange;
}

/* Takes each draft one step further. Their exchanges go out together. */
static void run_round(batch_t *batch, progress_t *all, size_t count) {
    const operation_t *operation = batch->operation;
    exchange_t *exchanges = ARENA_ARRAY(operation->arena, exchange_t, count);
    progress_t **senders =
        (progress_t **)arena_alloc(operation->arena, count * sizeof(progress_t *));
    quota_grant_t grant = admit_inserts(operation, all, count);
    size_t sent = 0;
    for (size_t i = 0, inserts = 0; i < count; i++) {
        if (all[i].step == STEP_LOOK || (all[i].step == STEP_INSERT && inserts++ < grant.links)) {
            senders[sent] = &all[i];
            exchanges[sent] = exchange_for(&all[i]);
            exchanges[sent++].latest_start_ms = grant.deadline_ms;
        }
    }
    client_ask_all(operation->service->client, operation->arena, exchanges, sent,
                   operation->service->settings->actor_timeout_ms);

    /* Concluding comes first, as it waits for the links that another region made. */
    quota_use_t use = {0};
    for (size_t i = 0; i < sent; i++) {
        operation_conclude(operation, &senders[i]->draft->link.name, &exchanges[i]);
        if (exchanges[i].type == MSG_LINK_CREATE && exchanges[i].problem.status == ST_OK)
            use.made++;
        else
            use.in_doubt += exchanges[i].maybe_applied;
    }
    quotas_settle(operation->service->quotas, &grant, use);
    for (size_t i = 0; i < sent; i++) {
        if (senders[i]->step == STEP_LOOK)
            after_look(batch, senders[i], &exchanges[i]);
        else
            after_insert(batch, senders[i], &exchanges[i]);
    }
}

static void start(batch_t *batch, progress_t *self, int64_t created_at_us) {
    operation_t operation = *batch->operation;
    link_t *link = &self->draft->link;
    operation.problem = &self->draft->problem;
    link_set_origin(&operation, link);
    link->created_at_us = created_at_us;
    link->version = 1;
    status_t status = link_admit(&operation, NULL, link, &self->screening);
    if (status == ST_BLOCKED)
        LIST_ADD(operation.arena, batch->blocks) = self->screening.block;
    /* Only an alias can be known in advance, so only an alias can close a redirect loop. */
    if (status == ST_OK && (!link->is_alias || cycles_check(&operation, NULL, link) == ST_OK))
        start_on_code(batch, self);
}

static bool is_unfinished(const progress_t *all, size_t count) {
    while (count && all[count - 1].step == STEP_DONE)
        count--;
    return count > 0;
}

void drafts_insert(const operation_t *operation, draft_t *drafts, size_t count) {
    batch_t batch = {.operation = operation};
    progress_t *all = ARENA_ARRAY(operation->arena, progress_t, count);
    int64_t created_at_us = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        do {
            /* Each link gets a later time than the one before, so that listings keep their order.
             */
            int64_t now_us = clock_wall_us();
            created_at_us = now_us > created_at_us ? now_us : created_at_us + 1;
            all[end].draft = &drafts[end];
            if (drafts[end].problem.status == ST_OK)
                start(&batch, &all[end], created_at_us);
            end++;
            /* A loop check must see the links before it. */
        } while (end < count && end - first < ROUND_SIZE &&
                 !(drafts[end].link.is_alias && cycles_are_possible(operation, &drafts[end].link)));
        while (is_unfinished(all + first, end - first))
            run_round(&batch, all + first, end - first);
    }
    screening_audit(operation, batch.blocks);
}
