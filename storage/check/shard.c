/* A shard's records against one another, and its indexes against its records.
 *
 * Looking a row up for each link is slow. So a first pass only sums the hashes of the rows that
 * should be there, and of those that are. If the sums differ, a second pass names the faults. */
#include <inttypes.h>
#include <xxhash.h>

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

static status_t expect_entry(verifier_t *self, const link_name_t *name, uint64_t version) {
    status_t status =
        verifier_find(self, shard_audit_key(self->view.arena, name, version), &audit_entry_type);
    if (status == ST_NOT_FOUND)
        verifier_fault(self, "the link %.*s/%.*s has no audit entry for its version %" PRIu64,
                       SLICE_ARG(name->domain), SLICE_ARG(name->code), version);
    return allow_missing(status);
}

/* Expects the link itself, or the reservation of its alias. */
static status_t expect_record(verifier_t *self, char kind, const link_name_t *name) {
    status_t status =
        verifier_find(self, shard_key(self->view.arena, kind, name), shard_record_type(kind));
    if (status == ST_NOT_FOUND)
        verifier_fault(
            self, "the link %.*s/%.*s %s", SLICE_ARG(name->domain), SLICE_ARG(name->code),
            kind == RECORD_LINK ? "is gone, but was never deleted" : "has no reservation");
    return allow_missing(status);
}

static status_t check_companions(verifier_t *self, pass_t *pass, slice_t key,
                                 const shard_record_t *record) {
    char kind = shard_key_kind(key);
    const link_t *link = &record->link;
    /* An alias's link and its reservation each require the other. */
    if (kind == RECORD_ALIAS)
        add_to_sum(&pass->sum_stored, key, record->alias.code);
    if (kind == RECORD_LINK && link->is_alias)
        add_to_sum(&pass->sum_expected, shard_key(self->view.arena, RECORD_ALIAS, &link->name),
                   link->name.code);
    if (kind == RECORD_AUDIT && record->entry.version == FIRST_VERSION)
        return expect_record(self, RECORD_LINK, &record->entry.name);
    if (kind == RECORD_ALLOWANCE)
        return expect_record(self, RECORD_LINK, &record->allowance.name);
    if (kind != RECORD_LINK || history_is_implied(link))
        return ST_OK;
    TRY(expect_entry(self, &link->name, FIRST_VERSION));
    return link->version > FIRST_VERSION ? expect_entry(self, &link->name, link->version) : ST_OK;
}

/* A link may be the only record of its code, and then only the indexes show that it was lost. */
static status_t check_audit_row(verifier_t *self, slice_t key, slice_t value, void *context) {
    (void)value;
    const ownership_t *ownership = context;
    key_take_text(&key);
    audit_entry_t entry = audit_from_sort_key(key);
    bool is_settled =
        slot_set_has(&ownership->owned, code_slot(entry.name.domain, entry.name.code));
    if (!is_settled || entry.version != FIRST_VERSION)
        return ST_OK;
    /* With a stored entry, the first pass has looked for the link. */
    status_t status = verifier_find(
        self, shard_audit_key(self->view.arena, &entry.name, FIRST_VERSION), &audit_entry_type);
    return status == ST_NOT_FOUND ? expect_record(self, RECORD_LINK, &entry.name) : status;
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
    const codec_type_t *type = shard_record_type(kind);
    shard_record_t record;
    if (!type)
        self->findings->unknown_records++;
    else if (!verifier_decode(self, key, value, type, &record) ||
             !verifier_expect_key(self, key, shard_proper_key(self->view.arena, key, &record)))
        return ST_OK;
    /* In a slot that is arriving or being removed, a record may lack its companions. */
    if (slot_set_has(&ownership->owned, slot))
        TRY(check_companions(self, pass, key, &record));
    else if (!slot_set_has(&ownership->moving, slot) && !slot_set_has(&ownership->stale, slot))
        verifier_fault(self, "the record at %s is in slot %u, which is not this shard's",
                       verifier_show(self, key), slot);
    TRY(indexes_list_rows(self->expected, &self->view, key, value, add_to_sum,
                          &pass->sum_expected));
    return ++pass->records % RECORDS_A_COMMIT ? ST_OK : verifier_commit_expected(self);
}

static const char count_indexes[] = {INDEX_COUNT, INDEX_IMPORTED, INDEX_BYTES,
                                     INDEX_BYTES_PROGRESS};

static status_t sum_stored_row(verifier_t *self, slice_t key, slice_t value, void *sum) {
    (void)self;
    if (!key.len || !memchr(count_indexes, key.ptr[0], sizeof count_indexes))
        add_to_sum(sum, key, value);
    return ST_OK;
}

static void expect_row(void *expected, slice_t key, slice_t value) {
    journal_put_derived(expected, key, value);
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
            TRY(expect_record(self, RECORD_ALIAS, &name));
        if (kind == RECORD_ALIAS && DECODE(self->view.arena, alias, value, &alias))
            TRY(expect_record(self, RECORD_LINK, &(link_name_t){name.domain, alias.code}));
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
    TRY(verifier_expect_stored_bytes(self));
    TRY(verifier_walk(self, FAMILY_RECORDS, (key_range_t){0}, check_record, &pass));
    TRY(verifier_walk(self, FAMILY_DERIVED, (key_range_t){0}, sum_stored_row, &pass.sum_stored));
    if (pass.sum_stored != pass.sum_expected)
        return name_differences(self, &pass.ownership);
    for (size_t i = 0; i < sizeof count_indexes; i++)
        TRY(verifier_compare_derived(
            self, key_range_of_prefix(self->arena, slice_at(&count_indexes[i], 1)), NULL));
    return ST_OK;
}
