/* From what a caller gives to the name of a link, and from a name to its short URL. */
#ifndef GATEWAY_SERVICE_LINKS_NAMING_H
#define GATEWAY_SERVICE_LINKS_NAMING_H

#include "gateway/service/operation.h"
#include "proto/wire/link_messages.h"

/* A link as a caller gave it. */
typedef struct {
    slice_t text;           /* a short URL, domain/code or a code; see link_text.h */
    const char *field;      /* that held the text, for errors */
    slice_t domain;         /* as typed, if the caller named one; a short URL must agree with it */
    slice_t implied_domain; /* stored name; where a bare code is if the caller named no domain */
    /* "go.example/sale" is also a possible alias. If both links exist, that alias is meant, unless
     * this is set. */
    bool prefers_url;
} typed_link_t;

/* The one parser behind every field and filter that takes a link. The link need not exist, but it
 * is ST_NOT_FOUND if none can have that name. Only a text with two readings costs a look-up. */
status_t link_name_parse(const operation_t *operation, const typed_link_t *typed,
                         link_name_t *name);

/* Whether the text reads as a short URL on one of the service's hosts. */
bool link_text_is_url(const operation_t *operation, slice_t text);

/* Makes a search also find the link that its text names. */
void link_query_add_named(const operation_t *operation, link_query_t *query);

/* The link within the caller's reach, perhaps a deleted one. It is not counted as a miss, so the
 * caller must not learn more from it than from the request that follows. */
status_t link_peek(const operation_t *operation, const link_name_t *name, link_t *link);

/* The short link that a normalised destination leads to, if it is on one of our domains. This is
 * stricter than the parser: another port is another site, and a domain's www. name is often the
 * owner's real one. */
bool link_name_of_destination(const operation_t *operation, slice_t url, link_name_t *name);

slice_t link_short_url(const operation_t *operation, const link_name_t *name);

#endif
