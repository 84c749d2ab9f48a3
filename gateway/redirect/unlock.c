#include "gateway/redirect/unlock.h"

#include "gateway/redirect/pages.h"

enum { FORM_MAX_BYTES = 8 * 1024 };

static status_t try_password(const visits_t *visits, request_t *request, const origin_t *origin,
                             const target_t *target, bool *matches) {
    arena_t *arena = &request->arena;
    slice_t form;
    TRY(request_read_body(request, FORM_MAX_BYTES, &form));
    slice_t password = form_value(arena, form, "password");
    if (!password.len || !slice_is_utf8(password))
        return ST_OK;
    /* The salted hash names the link however it was spelt, and a new password starts afresh. */
    slice_t hash = target->behaviour.password_hash;
    slice_t address = address_limit_key(&origin->address);
    char *both = arena_alloc(arena, hash.len + address.len);
    slice_copy_to(slice_copy_to(both, hash), address);
    const charge_t charges[] = {{LIMIT_VISITOR_GUESSES, {both, hash.len + address.len}},
                                {LIMIT_LINK_GUESSES, hash}};
    /* The limit is charged before the check, so that simultaneous guesses count too. */
    TRY(limits_take(visits->service->limits, charges, COUNT_OF(charges), 1, &request->problem));
    status_t status =
        password_verify(visits->service->passwords, password, hash, matches, &request->problem);
    if (status != ST_OK || *matches)
        limits_refund(visits->service->limits, charges, COUNT_OF(charges), 1);
    return status;
}

bool unlock_link(const visits_t *visits, request_t *request, const origin_t *origin,
                 const target_t *target) {
    visitor_page_t page = PAGE_PASSWORD;
    if (slice_is(request->method, "POST")) {
        bool matches = false;
        status_t status = try_password(visits, request, origin, target, &matches);
        if (status == ST_OK && matches)
            return true;
        page = status == ST_RATE_LIMITED    ? PAGE_TOO_MANY
               : status_http(status) >= 500 ? PAGE_UNAVAILABLE
                                            : PAGE_WRONG_PASSWORD;
    }
    reply_page(request, visits->pages, page);
    return false;
}
