#include "proto/model/links/link.h"

#include "proto/model/links/code.h"

int64_t behaviour_ends_at_ms(const behaviour_t *self) {
    bool was_spent_first =
        self->spent_at_ms && (!self->expires_at_ms || self->spent_at_ms < self->expires_at_ms);
    return was_spent_first ? self->spent_at_ms : self->expires_at_ms;
}

bool behaviour_is_expired(const behaviour_t *self, int64_t now_ms) {
    return self->spent_at_ms || (self->expires_at_ms && now_ms >= self->expires_at_ms);
}

const char *behaviour_state_name(const behaviour_t *self, int64_t now_ms) {
    if (self->state == LINK_DISABLED)
        return "disabled";
    return behaviour_is_expired(self, now_ms) ? "expired" : "active";
}

static void add_url(arena_t *arena, text_list_t *urls, slice_t url) {
    for (size_t i = 0; i < urls->count; i++)
        if (slice_equal(urls->items[i], url))
            return;
    if (url.len)
        LIST_ADD(arena, *urls) = url;
}

text_list_t behaviour_urls(arena_t *arena, const behaviour_t *self) {
    text_list_t urls = {0};
    add_url(arena, &urls, self->destination_url);
    add_url(arena, &urls, self->expired_url);
    for (size_t i = 0; i < self->rules.count; i++)
        add_url(arena, &urls, self->rules.items[i].destination_url);
    return urls;
}

int64_t link_revoked_at_ms(const link_t *self) {
    if (self->has_revoked_host)
        return 1;
    return self->revocation.is_lifted ? 0 : self->revocation.effective_at_ms;
}

bool link_is_revoked(const link_t *self, int64_t now_ms) {
    return self->has_revoked_host || revocation_is_in_force(&self->revocation, now_ms);
}

static status_t behaviour_check(const behaviour_t *self, problem_t *problem) {
    enum { PASSWORD_HASH_MAX_BYTES = 128 };
    TRY(destination_check("long_url", self->destination_url, problem));
    if (self->expired_url.len)
        TRY(destination_check("expired_url", self->expired_url, problem));
    if (self->state > LINK_DISABLED)
        return field_refuse(problem, "state", "must be active or disabled");
    uint64_t status = self->redirect_status;
    if (status != 0 && status != 301 && status != 307 && status != 308)
        return field_refuse(problem, "redirect_status", "must be 301, 302, 307 or 308");
    if (self->expires_at_ms < 0 || self->not_before_ms < 0 || self->spent_at_ms < 0)
        return field_refuse(problem, "expiry", "and not_before must be after 1970");
    if (self->expires_at_ms && self->not_before_ms >= self->expires_at_ms)
        return field_refuse(problem, "not_before",
                            "must be earlier than the expiry, or the link would never work");
    TRY(label_check("password", self->password_hash, PASSWORD_HASH_MAX_BYTES, problem));
    return rules_check(&self->rules, problem);
}

static status_t tags_check(const text_list_t *tags, problem_t *problem) {
    if (tags->count > TAGS_MAX)
        return field_refuse(problem, "tags", "may hold at most %d tags", TAGS_MAX);
    for (size_t i = 0; i < tags->count; i++) {
        if (!tags->items[i].len)
            return field_refuse(problem, "tags", "must not hold an empty tag");
        TRY(label_check("tags", tags->items[i], TAG_MAX_BYTES, problem));
    }
    return ST_OK;
}

status_t link_check_content(const link_t *self, problem_t *problem) {
    TRY(label_check("title", self->title, TITLE_MAX_BYTES, problem));
    TRY(tags_check(&self->tags, problem));
    return behaviour_check(&self->behaviour, problem);
}

status_t link_check_origin(const link_t *self, problem_t *problem) {
    TRY(link_name_check(&self->name, problem));
    if (!code_is_storable(self->name.code))
        return problem_set(problem, ST_INVALID_ALIAS,
                           "the code is reserved or breaks the rules for aliases");
    TRY(id_check("tenant_id", self->tenant_id, problem));
    TRY(label_check("created_by", self->created_by, ID_MAX_BYTES, problem));
    TRY(label_check("created_by_ip", self->created_by_ip, ID_MAX_BYTES, problem));
    TRY(label_check("actor", self->last_edit.actor, ID_MAX_BYTES, problem));
    if (self->created_at_us <= 0)
        return field_refuse(problem, "created_at", "must be after 1970");
    if (self->imported_clicks > IMPORTED_CLICKS_MAX)
        return field_refuse(problem, "imported_clicks", "is too large");
    return ST_OK;
}

status_t link_check(const link_t *self, problem_t *problem) {
    TRY(link_check_origin(self, problem));
    return link_check_content(self, problem);
}

status_t link_check_not_deleted(const link_t *self, problem_t *problem) {
    if (self->behaviour.state != LINK_DELETED)
        return ST_OK;
    return problem_set(problem, ST_DELETED,
                       "the link \"%.*s\" was deleted, and its code is retired for good",
                       SLICE_ARG(self->name.code));
}
