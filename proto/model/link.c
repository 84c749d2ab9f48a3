#include "proto/model/link.h"

#include "proto/model/code.h"
#include "proto/model/url.h"

bool behaviour_is_expired(const behaviour_t *self, int64_t now_ms) {
    return self->expires_at_ms && now_ms >= self->expires_at_ms;
}

const char *link_state_name(const link_t *self, int64_t now_ms) {
    if (self->behaviour.state == LINK_DISABLED)
        return "disabled";
    return behaviour_is_expired(&self->behaviour, now_ms) ? "expired" : "active";
}

static bool fits_key(slice_t text, size_t max_bytes) {
    return text.len <= max_bytes && !slice_has(text, '\0');
}

status_t link_name_check(const link_name_t *self, problem_t *problem) {
    if (self->code.len && fits_key(self->code, CODE_MAX_BYTES) &&
        fits_key(self->domain, DOMAIN_MAX_BYTES))
        return ST_OK;
    return problem_set(problem, ST_BAD_REQUEST,
                       "the code or domain is empty, too long or holds a NUL");
}

static status_t refuse(problem_t *problem, status_t status, const char *field, const char *why) {
    return problem_blame(problem, field, problem_set(problem, status, "%s %s", field, why));
}

status_t link_check(const link_t *self, problem_t *problem) {
    TRY(link_name_check(&self->name, problem));
    if (!code_is_storable(self->name.code))
        return refuse(problem, ST_INVALID_ALIAS, "code",
                      "is reserved or breaks the rules for aliases");
    if (!self->tenant_id.len || !fits_key(self->tenant_id, ID_MAX_BYTES))
        return refuse(problem, ST_INVALID_FIELD, "tenant_id", "is missing or malformed");
    if (!fits_key(self->created_by, ID_MAX_BYTES) || !fits_key(self->created_by_ip, ID_MAX_BYTES))
        return refuse(problem, ST_INVALID_FIELD, "created_by", "is malformed");
    const behaviour_t *behaviour = &self->behaviour;
    if (!url_is_storable(behaviour->destination_url))
        return refuse(problem, ST_INVALID_URL, "destination_url",
                      "is not a normalised, allowed URL");
    if (behaviour->state > LINK_DISABLED)
        return refuse(problem, ST_INVALID_FIELD, "state", "must be active or disabled");
    if (behaviour->expires_at_ms < 0 || self->created_at_us <= 0)
        return refuse(problem, ST_INVALID_TIME, "times", "must be after 1970");
    return ST_OK;
}

status_t link_check_not_deleted(const link_t *self, problem_t *problem) {
    if (self->behaviour.state != LINK_DELETED)
        return ST_OK;
    return problem_set(problem, ST_DELETED,
                       "the link \"%.*s\" was deleted, and its code is retired for good",
                       SLICE_ARG(self->name.code));
}
