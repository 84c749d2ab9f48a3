#include "storage/audit/differences.h"

#include "proto/model/links/link_fields.h"

static bool may_be_left_out(const link_field_t *field) {
    return field->type->kind == CODEC_TEXT || field->type->kind == CODEC_LIST;
}

static bool are_equal(arena_t *arena, const codec_type_t *type, const void *a, const void *b) {
    return slice_equal(codec_encode(arena, type, a), codec_encode(arena, type, b));
}

/* An empty rule keeps the place of one that is the same in both lists. */
static rule_list_t without_common_rules(arena_t *arena, rule_list_t own, rule_list_t other) {
    rule_list_t reduced = {ARENA_ARRAY(arena, rule_t, own.count), own.count};
    for (size_t i = 0; i < own.count; i++)
        if (i >= other.count || !are_equal(arena, &rule_type, &own.items[i], &other.items[i]))
            reduced.items[i] = own.items[i];
    return reduced;
}

static rule_list_t with_common_rules(arena_t *arena, rule_list_t reduced, rule_list_t whole) {
    rule_list_t rules = {0};
    for (size_t i = 0; i < reduced.count; i++) {
        if (reduced.items[i].destination_url.len)
            LIST_ADD(arena, rules) = reduced.items[i];
        else if (i < whole.count)
            LIST_ADD(arena, rules) = whole.items[i];
    }
    return rules;
}

void difference_reduce(arena_t *arena, link_t *before, link_t *after) {
    EACH_LINK_FIELD (field) {
        void *from = link_value(before, field), *to = link_value(after, field);
        if (may_be_left_out(field) && are_equal(arena, field->type, from, to)) {
            memset(from, 0, field->type->size);
            memset(to, 0, field->type->size);
        }
    }
    rule_list_t from = before->behaviour.rules, to = after->behaviour.rules;
    before->behaviour.rules = without_common_rules(arena, from, to);
    after->behaviour.rules = without_common_rules(arena, to, from);
}

void difference_restore(arena_t *arena, link_t *before, link_t *after, const link_t *whole) {
    rule_list_t rules = whole->behaviour.rules;
    before->behaviour.rules = with_common_rules(arena, before->behaviour.rules, rules);
    after->behaviour.rules = with_common_rules(arena, after->behaviour.rules, rules);
    /* A field that changed has a value on at least one side. */
    EACH_LINK_FIELD (field) {
        if (may_be_left_out(field) && !link_has(before, field) && !link_has(after, field)) {
            memcpy(link_value(before, field), link_value(whole, field), field->type->size);
            memcpy(link_value(after, field), link_value(whole, field), field->type->size);
        }
    }
}
