/* Making links: each under its alias, under a code derived from its request, or under a generated
 * one. */
#ifndef GATEWAY_SERVICE_LINKS_CREATE_H
#define GATEWAY_SERVICE_LINKS_CREATE_H

#include "gateway/service/operation.h"

typedef struct {
    /* What was asked for, with a code only if it is an alias; afterwards the result. With a
     * request_mark, a repeat finds the link that the first request made. */
    link_t link;
    bool dedupe;
    bool is_duplicate; /* dedupe found another request's link */
    problem_t problem; /* the outcome; a draft that already has a problem is passed over */
} draft_t;

/* Charges the caller's rate limits for that many links. */
status_t links_allow(const operation_t *operation, size_t count);

/* Gives the link the code that follows from its content, or else from its request_mark, under the
 * first usable salt from `*salt` on. After a clash, ask again with the next. */
status_t link_derive_code(const operation_t *operation, link_t *link, bool dedupe, int *salt,
                          problem_t *problem);
/* Lower salts give the codes of deployment version 1, which a restore cannot protect. From version
 * 2 on they are only looked at, for the links that are there. At the first that is unused, go on
 * with this salt. */
enum { FIRST_CURRENT_SALT = 64 };
bool link_salt_is_outdated(const operation_t *operation, int salt);

/* Sends them together, so that they share syncs. Earlier drafts win an alias, or the last of a
 * quota. */
void links_create(const operation_t *operation, draft_t *drafts, size_t count);

#endif
