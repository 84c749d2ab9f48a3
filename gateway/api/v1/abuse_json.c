#include "gateway/api/v1/abuse_json.h"

#include "gateway/formats/json/fields.h"

json_t *revocation_cause_to_json(arena_t *arena, const revocation_t *revocation) {
    json_t *json = json_object();
    json_set(json, "reason", json_of_text(revocation->reason));
    json_set(json, "source", json_of_text(revocation->source));
    json_set(json, "effective_at", json_of_time(arena, revocation->effective_at_ms));
    json_set(json, "host", json_of_optional_text(revocation->host));
    return json;
}

json_t *revocation_change_to_json(arena_t *arena, const revocation_t *revocation,
                                  int64_t applied_at_us) {
    json_t *json = revocation_cause_to_json(arena, revocation);
    json_set(json, "lifted", json_boolean(revocation->is_lifted));
    if (applied_at_us) {
        int64_t delay_ms = applied_at_us / 1000 - revocation->change.at_us / 1000;
        json_set(json, "delay_ms", json_integer(delay_ms > 0 ? delay_ms : 0));
    }
    return json;
}

json_t *revocation_to_json(arena_t *arena, const revocation_t *revocation) {
    json_t *json = revocation_cause_to_json(arena, revocation);
    json_set(json, "revocation_id", json_of_id(arena, revocation->id));
    json_set(json, "domain", json_of_optional_text(revocation->name.domain));
    json_set(json, "code",
             json_of_optional_text(revocation->stored_code.len ? revocation->stored_code
                                                               : revocation->name.code));
    json_set(json, "tenant_id", json_of_optional_text(revocation->tenant_id));
    json_set(json, "created_at", json_of_time(arena, revocation->change.at_us / 1000));
    json_set(json, "actor", json_of_text(revocation->change.actor));
    json_set(json, "expires_from_set_at", json_of_time(arena, revocation->expires_from_set_at_ms));
    return json;
}

json_t *finding_to_json(const decision_t *decision) {
    json_t *json = json_object();
    json_set(json, "feed", json_of_text(decision->feed));
    json_set(json, "url", json_of_text(decision->url));
    json_set(json, "score", json_of_count(decision->score));
    json_set(json, "verdict", json_string(verdict_name(decision->verdict)));
    return json;
}
