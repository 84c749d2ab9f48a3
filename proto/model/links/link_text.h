/* A link as text: as people paste it, and as they read it. Which hosts are the service's own is for
 * the gateway to say (gateway/service/links/naming.h). */
#ifndef PROTO_MODEL_LINKS_LINK_TEXT_H
#define PROTO_MODEL_LINKS_LINK_TEXT_H

#include "proto/base/arena.h"

/* The two ways to read a text. An alias may hold dots and slashes, so "go.example/sale" has both.
 * Codes are in the form in which they are looked up. */
typedef struct {
    slice_t host;      /* as a short URL: canonical, without a port or a final dot; or empty */
    slice_t host_code; /* the code on that host */
    slice_t bare_code; /* the whole text as a code; empty if it cannot be one */
} link_text_t;

/* The scheme, a port, a query, a fragment, a final "+" or "/", percent-encoding, and the spaces and
 * punctuation of a sentence around the link make no difference. */
link_text_t link_text_parse(arena_t *arena, slice_t text);

/* A short URL with its code as it was typed. It stays encoded unless that is a valid alias, so no
 * control or direction-changing character comes out. */
slice_t short_url_readable(arena_t *arena, slice_t url);

#endif
