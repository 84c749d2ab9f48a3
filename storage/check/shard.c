/* A shard's records against one another, and its indexes against its records.
 *
 * Looking a row up for each link is slow. So a first pass only sums the hashes of the rows that
 * should be there, and of those that are. If the sums differ, a second pass names the faults. */
#include <inttypes.h>
#include <xxhash.h>

#include "proto/model/links/audit.h"
#include "proto/wire/link_messages.h"
#include "storage/audit/audit.h"
#include "storage/check/verifier.h"
#include "storage/shard/indexes.h"
#include "storage/shard/keys.h"
#include "storage/shard/link_history.h"
#include "storage/shard/links.h"
#include "storage/shard/ownership.h"

/* The counts wait in memory until they are stored. */
enum { RECORDS_A_COMMIT = 20000 };

typedef struct {
    ownership_t ownership;
    uint64_t records, sum_expected, sum_stored;
} pass_t;

static void add_to_sum(void *sum, slice_t key, slice_t value) {
    *(uint64_t *)sum += XXH3_64bits_withSeed(value.ptr, value.len, XXH3_64bits(key.ptr, key.len));
}

typedef struct {
    pass_t *pass;
    slice_t key, value;
    /* In a slot that is arriving or being removed, a record may lack its companions. */
    bool is_settled;
    bool is_valid; /* set once it is known to be readable and in its place */
} record_t;

static const char *show_name(const verifier_t *self, const link_name_t *name) {
    return arena_printf(self->view.arena, "%.*s/%.*s", SLICE_ARG(name->domain),
                        SLICE_ARG(name->code))
        .ptr;
}

static status_t expect_entry(verifier_t *self, const link_name_t *name, uint64_t version) {
    bool is_there;
    TRY(verifier_find(self, shard_audit_key(self->view.arena, name, version), &audit_entry_type,
                      &(audit_entry_t){0}, &is_there));
    if (!is_there)
        verifier_fault(self, "the link %s has no audit entry for its version %" PRIu64,
                       show_name(self, name), version);
    return ST_OK;
}

static status_t expect_link(verifier_t *self, const link_name_t *name) {
    bool is_there;
    TRY(verifier_find(self, shard_key(self->view.arena, RECORD_LINK, name), &link_type,
                      &(link_t){0}, &is_there));
    if (!is_there)
        verifier_fault(self, "the link %s is gone, but was never deleted", show_name(self, name));
    return ST_OK;
}

static status_t check_link(verifier_t *self, record_t *record) {
    arena_t *arena = self->view.arena;
    link_t link;
    record->is_valid =
        verifier_decode(self, record->key, record->value, &link_type, &link) &&
        verifier_expect_key(self, record->key, shard_key(arena, RECORD_LINK, &link.name));
    if (!record->is_valid || !record->is_settled)
        return ST_OK;
    /* An alias's link and its reservation each require the other. */
    if (link.is_alias)
        add_to_sum(&record->pass->sum_expected, shard_key(arena, RECORD_ALIAS, &link.name),
                   link.name.code);
    if (history_is_implied(&link))
        return ST_OK;
    TRY(expect_entry(self, &link.name, FIRST_VERSION));
    return link.version > FIRST_VERSION ? expect_entry(self, &link.name, link.version) : ST_OK;
}

static status_t check_alias(verifier_t *self, record_t *record) {
    alias_t alias;
    if (!verifier_decode(self, record->key, record->value, &alias_type, &alias))
        return ST_OK;
    link_name_t name = {shard_key_name(record->key).domain, alias.code};
    record->is_valid =
        verifier_expect_key(self, record->key, shard_key(self->view.arena, RECORD_ALIAS, &name));
    if (record->is_valid && record->is_settled)
        add_to_sum(&record->pass->sum_stored, record->key, alias.code);
    return ST_OK;
}

/* A link may be the only record of its code, and then only the indexes show that it was lost. */
static status_t check_audit_row(verifier_t *self, slice_t key, slice_t value, void *context) {
    (void)value;
    const ownership_t *ownership = context;
    key_take_text(&key);
    audit_entry_t entry = audit_from_sort_key(key);
    bool is_settled =
        slot_set_has(&ownership->owned, code_slot(entry.name.domain, entry.name.code));
    bool has_entry;
    if (!is_settled || entry.version != FIRST_VERSION)
        return ST_OK;
    /* With a stored entry, the first pass has looked for the link. */
    TRY(verifier_find(self, shard_audit_key(self->view.arena, &entry.name, FIRST_VERSION),
                      &audit_entry_type, &(audit_entry_t){0}, &has_entry));
    return has_entry ? ST_OK : expect_link(self, &entry.name);
}

static status_t check_kind(verifier_t *self, record_t *record, char kind) {
    arena_t *arena = self->view.arena;
    audit_entry_t entry;
    idempotency_t used;
    decision_t decision;
    switch (kind) {
    case RECORD_LINK:
        return check_link(self, record);
    case RECORD_ALIAS:
        return check_alias(self, record);
    case RECORD_AUDIT:
        record->is_valid =
            verifier_decode(self, record->key, record->value, &audit_entry_type, &entry) &&
            verifier_expect_key(self, record->key,
                                shard_audit_key(arena, &entry.name, entry.version));
        return record->is_valid && record->is_settled && entry.version == FIRST_VERSION
                   ? expect_link(self, &entry.name)
                   : ST_OK;
    case RECORD_DECISION:
        record->is_valid =
            verifier_decode(self, record->key, record->value, &decision_type, &decision) &&
            verifier_expect_key(self, record->key,
                                shard_decision_key(arena, &decision.name, decision.number));
        return ST_OK;
    case RECORD_IDEMPOTENCY:
        record->is_valid =
            verifier_decode(self, record->key, record->value, &idempotency_type, &used) &&
            verifier_expect_key(self, record->key,
                                shard_key(arena, kind, &(link_name_t){.code = used.key}));
        return ST_OK;
    default:
        self->findings->unknown_records++;
        record->is_valid = true;
        return ST_OK;
    }
}

static status_t check_record(verifier_t *self, slice_t key, slice_t value, void *context) {
    pass_t *pass = context;
    const ownership_t *ownership = &pass->ownership;
    char kind = shard_key_kind(key);
    if (!kind) {
        self->findings->unknown_records +=
            !slice_equal(key, OWNERSHIP_KEY) && !slice_equal(key, LOST_CODES_KEY);
        return ST_OK;
    }
    unsigned slot = (unsigned)big_endian_read(slice_head(key, 2));
    record_t record = {pass, key, value, slot_set_has(&ownership->owned, slot), false};
    TRY(check_kind(self, &record, kind));
    if (!record.is_valid)
        return ST_OK;
    if (!record.is_settled && !slot_set_has(&ownership->moving, slot) &&
        !slot_set_has(&ownership->stale, slot))
        verifier_fault(self, "the record at %s is in slot %u, which is not this shard's",
                       verifier_show(self, key), slot);
    TRY(indexes_list_rows(self->expected, &self->view, key, value, add_to_sum,
                          &pass->sum_expected));
    return ++pass->records % RECORDS_A_COMMIT ? ST_OK : verifier_commit_expected(self);
}

static const char count_indexes[] = {INDEX_COUNT, INDEX_IMPORTED};

static status_t sum_stored_row(verifier_t *self, slice_t key, slice_t value, void *sum) {
    (void)self;
    if (!key.len || !memchr(count_indexes, key.ptr[0], sizeof count_indexes))
        add_to_sum(sum, key, value);
    return ST_OK;
}

static void expect_row(void *expected, slice_t key, slice_t value) {
    journal_put_derived(expected, key, value);
}

static status_t expect_reservation(verifier_t *self, const link_name_t *name) {
    alias_t alias;
    bool is_there;
    TRY(verifier_find(self, shard_key(self->view.arena, RECORD_ALIAS, name), &alias_type, &alias,
                      &is_there));
    if (!is_there)
        verifier_fault(self, "the link %s has no reservation", show_name(self, name));
    return ST_OK;
}

/* The first pass has noted the records that cannot be read. */
static status_t check_record_again(verifier_t *self, slice_t key, slice_t value, void *context) {
    const ownership_t *ownership = context;
    char kind = shard_key_kind(key);
    link_name_t name = shard_key_name(key);
    link_t link;
    alias_t alias;
    if (!kind)
        return ST_OK;
    if (slot_set_has(&ownership->owned, (unsigned)big_endian_read(slice_head(key, 2)))) {
        if (kind == RECORD_LINK && DECODE(self->view.arena, link, value, &link) && link.is_alias)
            TRY(expect_reservation(self, &name));
        if (kind == RECORD_ALIAS && DECODE(self->view.arena, alias, value, &alias))
            TRY(expect_link(self, &(link_name_t){name.domain, alias.code}));
    }
    indexes_list_rows(NULL, &self->view, key, value, expect_row, self->expected);
    return ST_OK;
}

static status_t name_differences(verifier_t *self, ownership_t *ownership) {
    uint64_t records = self->findings->records;
    TRY(verifier_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record_again, ownership));
    self->findings->records = records;
    key_range_t audit_rows =
        key_range_of_prefix(self->arena, arena_printf(self->arena, "%c", INDEX_AUDIT));
    TRY(verifier_walk(self, FAMILY_DERIVED, audit_rows, check_audit_row, ownership));
    return verifier_compare_derived(self, (key_range_t){0}, NULL);
}

static void check_against_map(verifier_t *self, ownership_t ownership) {
    const cluster_t *cluster = self->cluster;
    if (!cluster->map_epoch)
        return;
    if (ownership.cluster_version > cluster->version)
        verifier_fault(self, "it has seen a newer slot map than the directory has");
    else if (!ownership_follow(&ownership, cluster, self->identity->member))
        verifier_fault(self, "the directory gives it slots whose records it does not have");
}

status_t check_shard(verifier_t *self) {
    pass_t pass = {0};
    TRY(ownership_load(&self->view, &pass.ownership));
    check_against_map(self, pass.ownership);
    TRY(verifier_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record, &pass));
    TRY(verifier_walk(self, FAMILY_DERIVED, (key_range_t){0}, sum_stored_row, &pass.sum_stored));
    if (pass.sum_stored != pass.sum_expected)
        return name_differences(self, &pass.ownership);
    for (size_t i = 0; i < sizeof count_indexes; i++)
        TRY(verifier_compare_derived(
            self, key_range_of_prefix(self->arena, slice_at(&count_indexes[i], 1)), NULL));
    return ST_OK;
}
