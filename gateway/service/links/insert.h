/* Storing new links: each under its alias, under a code derived from its request, or under a
 * generated one. */
#ifndef GATEWAY_SERVICE_LINKS_INSERT_H
#define GATEWAY_SERVICE_LINKS_INSERT_H

#include "gateway/service/links/create.h"

/* Takes drafts whose links are filled in. With a request_mark, a repeat finds the first one's link.
 */
void drafts_insert(const operation_t *operation, draft_t *drafts, size_t count);

/* Gives the link the code that follows from its content, or else from its request_mark, under the
 * first usable salt from `*salt` on. After a clash, ask again with the next. */
status_t link_derive_code(const operation_t *operation, link_t *link, bool dedupe, int *salt,
                          problem_t *problem);
/* Lower salts give the codes of deployment version 1, which a restore cannot protect. From version
 * 2 on they are only looked at, for the links that are there. At the first that is unused, go on
 * with this salt. */
enum { FIRST_CURRENT_SALT = 64 };
bool link_salt_is_outdated(const operation_t *operation, int salt);

#endif
