#include "proto/model/links/revocation.h"

#include "proto/model/links/code.h"
#include "proto/model/url/host.h"
#include "proto/model/values/checks.h"

status_t revocation_check(const revocation_t *self, arena_t *arena, problem_t *problem) {
    slice_t host = self->host;
    if (!host.len)
        TRY(link_name_check(&self->name, problem));
    else if (self->name.code.len || self->name.domain.len || host.len > DOMAIN_MAX_BYTES ||
             host_canonical(arena, self->host, &host, problem) != ST_OK ||
             !slice_equal(host_as_site(arena, host), self->host))
        return field_refuse(problem, "host",
                            "must be a host in its canonical form, without a code");
    if (self->stored_code.len && !slice_equal_nocase(self->stored_code, self->name.code))
        return field_refuse(problem, "code", "is not the link's");
    TRY(label_check("tenant_id", self->tenant_id, ID_MAX_BYTES, problem));
    TRY(label_check("actor", self->change.actor, ID_MAX_BYTES, problem));
    TRY(label_check("reason", self->reason, REASON_MAX_BYTES, problem));
    TRY(label_check("source", self->source, REASON_MAX_BYTES, problem));
    if (self->effective_at_ms < 0 || self->change.at_us < 0)
        return field_refuse(problem, "effective_at", "must be after 1970");
    return ST_OK;
}

bool revocation_is_in_force(const revocation_t *self, int64_t now_ms) {
    /* A revocation that was meant to apply at once must not be delayed by a clock that is behind.
     */
    bool is_due =
        self->effective_at_ms <= now_ms || self->effective_at_ms <= self->change.at_us / 1000;
    return self->effective_at_ms && !self->is_lifted && is_due;
}

bool revocation_covers(const revocation_t *self, slice_t code, bool is_alias) {
    if (self->stored_code.len)
        return slice_equal(self->stored_code, code);
    return is_alias || slice_equal(self->name.code, code);
}

static slice_t key_of_name(arena_t *arena, char kind, const link_name_t *name, slice_t rest) {
    char *key = arena_alloc(arena, name->domain.len + name->code.len + rest.len + 3);
    key[0] = kind;
    char *code = slice_copy_to(key + 1, name->domain) + 1;
    char *end = slice_copy_to(slice_copy_to(code, code_fold(arena, name->code)) + 1, rest);
    return slice_at(key, (size_t)(end - key));
}

slice_t revocation_key(arena_t *arena, char kind, const revocation_t *self) {
    return self->host.len ? arena_printf(arena, "%c%.*s", kind, SLICE_ARG(self->host))
                          : key_of_name(arena, kind, &self->name, self->name.code);
}

slice_t revocation_key_prefix(arena_t *arena, char kind, const link_name_t *name) {
    return key_of_name(arena, kind, name, SLICE(""));
}
