/* Turns a row into the links that it describes, or into a rejection. */
#ifndef GATEWAY_FORMATS_READING_ENTRY_H
#define GATEWAY_FORMATS_READING_ENTRY_H

#include "gateway/formats/reading/rows/row.h"
#include "gateway/formats/reading/values/dates.h"
#include "proto/model/links/link.h"
#include "proto/model/url/url.h"

enum { ROW_MAX_ENTRIES = 21 };

typedef enum {
    ENTRY_LINK,    /* with the state LINK_DELETED, a retired code from our own export */
    ENTRY_SKIPPED, /* deleted at the other service */
    ENTRY_REJECTED,
} entry_kind_t;

typedef struct {
    entry_kind_t kind;
    uint64_t line, row; /* as in row_t */
    slice_t reason;     /* of a rejection */
    /* Without a domain or a tenant. The code and creation time may be missing too. A rejection has
     * only the code and the destination, as the file spells them. */
    link_t link;
    slice_t host;        /* of the old short link, as the file spells it; may be empty */
    bool lacks_password; /* it had one, and is disabled because the file does not */
} entry_t;

typedef struct {
    url_policy_t url_policy;
    date_order_t date_order;
    int64_t now_ms;
} entry_options_t;

typedef struct {
    entry_t *items;
    size_t count;
    size_t bytes; /* about how much text they have */
} entries_t;

/* Gives one entry, or more for a row with several short links. Their text is in the arena. */
entries_t entries_of_row(arena_t *arena, const row_t *row, const entry_options_t *options);

#endif
