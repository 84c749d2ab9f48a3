#include "gateway/redirect/guesses.h"

#include "gateway/state/passwords.h"

/* The longest pauses after a wrong password, beyond an address's allowance and beyond the link's.
 * Longer ones would slow guessing more, but others at the guesser's address wait through them. */
enum { ADDRESS_PAUSE_MS = 2000, LINK_PAUSE_MS = 15000 };

status_t guess_check(const service_t *service, request_t *request, slice_t password, slice_t hash,
                     bool *matches) {
    limits_t *limits = service->limits;
    problem_t *problem = &request->problem;
    /* The salted hash names the link however it was spelt, and a new password starts afresh. */
    char *both = arena_alloc(&request->arena, hash.len + request->party.len);
    slice_copy_to(slice_copy_to(both, hash), request->party);
    charge_t visitor = {LIMIT_VISITOR_GUESSES, {both, hash.len + request->party.len}};
    if (request_peer_is_gone(request) && limits_are_spent(limits, visitor))
        return limits_refuse(limits, visitor, problem);
    if (request_take_turn(request, visitor.who) != ST_OK)
        return request->is_deferred ? ST_BUSY : limits_refuse(limits, visitor, problem);
    TRY(request_admit(request, EXECUTOR_PASSWORD));
    TRY(password_verify(request->party, password, hash, matches, problem));
    if (*matches)
        return ST_OK;
    int64_t own_ms = limits_borrow(limits, visitor, ADDRESS_PAUSE_MS);
    int64_t link_ms = limits_borrow(limits, (charge_t){LIMIT_LINK_GUESSES, hash}, LINK_PAUSE_MS);
    request->reply_delay_ms = own_ms > link_ms ? own_ms : link_ms;
    return own_ms ? limits_refuse(limits, visitor, problem) : ST_OK;
}
