#include "storage/shard/keys.h"

#include "proto/model/links/code.h"
#include "storage/audit/audit.h"

slice_t shard_key(arena_t *arena, char kind, const link_name_t *name) {
    key_builder_t key;
    key.len = 0;
    key_add_number(&key, code_slot(name->domain, name->code), 2);
    key_add_text(&key, name->domain);
    key_add_text(&key, kind == RECORD_ALIAS ? code_fold(arena, name->code) : name->code);
    key_add_number(&key, (uint8_t)kind, 1);
    return key_finish(&key, arena);
}

static slice_t with_number(arena_t *arena, slice_t start, uint64_t number, size_t width) {
    key_builder_t key;
    key.len = 0;
    key_add_bytes(&key, start);
    key_add_number(&key, number, width);
    return key_finish(&key, arena);
}

slice_t shard_audit_key(arena_t *arena, const link_name_t *name, uint64_t version) {
    return with_number(arena, shard_key(arena, RECORD_AUDIT, name), version, AUDIT_VERSION_BYTES);
}

slice_t shard_decision_key(arena_t *arena, const link_name_t *name, uint64_t number) {
    return with_number(arena, shard_key(arena, RECORD_DECISION, name), number,
                       DECISION_NUMBER_BYTES);
}

slice_t shard_slot_start(arena_t *arena, unsigned slot) {
    key_builder_t key = {0};
    key_add_number(&key, slot, 2);
    return key_finish(&key, arena);
}

char shard_key_kind(slice_t key) {
    if (key_take_number(&key, 2) >= SLOT_COUNT)
        return 0;
    key_take_text(&key);
    key_take_text(&key);
    return (char)key_take_number(&key, 1);
}

link_name_t shard_key_name(slice_t key) {
    slice_t rest = slice_skip(key, 2);
    slice_t domain = key_take_text(&rest);
    return (link_name_t){domain, key_take_text(&rest)};
}

const codec_type_t *shard_record_type(char kind) {
    static const codec_type_t *const types[UINT8_MAX + 1] = {
        [RECORD_LINK] = &link_type,           [RECORD_ALIAS] = &alias_type,
        [RECORD_AUDIT] = &audit_entry_type,   [RECORD_DECISION] = &decision_type,
        [RECORD_ALLOWANCE] = &allowance_type, [RECORD_IDEMPOTENCY] = &idempotency_type};
    return types[(uint8_t)kind];
}

slice_t shard_proper_key(arena_t *arena, slice_t key, const shard_record_t *record) {
    char kind = shard_key_kind(key);
    if (kind == RECORD_AUDIT)
        return shard_audit_key(arena, &record->entry.name, record->entry.version);
    if (kind == RECORD_DECISION)
        return shard_decision_key(arena, &record->decision.name, record->decision.number);
    if (kind == RECORD_ALIAS)
        return shard_key(arena, kind,
                         &(link_name_t){shard_key_name(key).domain, record->alias.code});
    if (kind == RECORD_ALLOWANCE)
        return shard_key(arena, kind, &record->allowance.name);
    if (kind == RECORD_IDEMPOTENCY)
        return shard_key(arena, kind, &(link_name_t){.code = record->used.key});
    return shard_key(arena, kind, &record->link.name);
}
