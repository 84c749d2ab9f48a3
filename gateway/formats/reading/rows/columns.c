#include "gateway/formats/reading/rows/columns.h"

#include "proto/base/arena.h"
#include "proto/base/memory.h"

enum { NAME_MAX_BYTES = 64 };

#define COLUMN_AS_ROW(name, ours, spellings) {ours, spellings, NULL},
#define FIELD_AS_ROW(path, tag, type, member, id, name, holds, most, since, spellings, ...)        \
    {NULL, spellings, &link_field_table[LINK_FIELD_##id]},
static const struct {
    const char *name, *spellings;
    const link_field_t *field;
} columns[] = {COLUMNS(COLUMN_AS_ROW, FIELD_AS_ROW)};

/* A file is from the first source whose column names it all has. */
static const struct {
    source_t source;
    const char *names;
} source_signatures[] = {
    {SOURCE_SHORTWIRE, "shortcode isalias"},
    {SOURCE_BITLY, "bitlink"},
    {SOURCE_BITLY, "custombitlink*"},
    {SOURCE_BITLY, "link customlink"},
    {SOURCE_BITLY, "link engagements*"},
    {SOURCE_REBRANDLY, "slashtag"},
    {SOURCE_SHLINK, "shortcode longurl visits*"},
    {SOURCE_DUB, "shortlink createdat archived"},
    {SOURCE_KUTT, "address target"},
    {SOURCE_YOURLS, "keyword url"},
    {SOURCE_YOURLS, "source target"},
};

/* "Created at (UTC)" gives "createdat". */
static slice_t simplify(arena_t *arena, slice_t name) {
    name = slice_head(slice_cut(&name, '('), NAME_MAX_BYTES);
    char *simple = arena_alloc(arena, name.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < name.len; i++)
        if (ascii_is_letter(name.ptr[i]) || ascii_is_digit(name.ptr[i]))
            simple[len++] = ascii_lower(name.ptr[i]);
    return slice_at(simple, len);
}

static int find(text_list_t names, slice_t spelling, int first) {
    bool is_prefix = slice_ends_with(spelling, SLICE("*"));
    spelling.len -= is_prefix;
    for (size_t i = (size_t)first; i < names.count; i++)
        if ((is_prefix ? slice_starts_with : slice_equal)(names.items[i], spelling))
            return (int)i;
    return -1;
}

static source_t source_of(text_list_t names) {
    for (size_t i = 0; i < COUNT_OF(source_signatures); i++) {
        bool has_all = true;
        for (slice_t rest = slice_of(source_signatures[i].names); rest.len;)
            has_all &= find(names, slice_cut(&rest, ' '), 0) >= 0;
        if (has_all)
            return source_signatures[i].source;
    }
    return SOURCE_GENERIC;
}

static void place(layout_t *self, text_list_t names, column_t column, const char *spellings) {
    for (slice_t rest = slice_of(spellings); rest.len && !layout_has(self, column);) {
        slice_t spelling = slice_cut(&rest, ' ');
        int at = find(names, spelling, 0);
        if (at < 0 || layout_column_at(self, (size_t)at) != COLUMN_COUNT)
            continue;
        self->places[column] = at;
        self->found++;
        if (find(names, names.items[at], at + 1) >= 0)
            self->duplicate = column;
    }
}

/* The meaning of these names depends on which other columns there are. */
static void place_vague_names(layout_t *self, text_list_t names) {
    if (self->source == SOURCE_KUTT || self->source == SOURCE_YOURLS)
        place(self, names, COLUMN_CODE, "address source");
    if (layout_has(self, COLUMN_DESTINATION)) {
        place(self, names, COLUMN_SHORT_URL, "link short url");
    } else if (self->source == SOURCE_GENERIC) {
        place(self, names, COLUMN_DESTINATION, "link links urls");
        self->has_vague_destination = true;
    }
}

layout_t layout_recognise(const slice_t *names, size_t count) {
    arena_t arena = {0};
    text_list_t simple = {ARENA_ARRAY(&arena, slice_t, count), count};
    for (size_t i = 0; i < count; i++)
        simple.items[i] = simplify(&arena, names[i]);
    layout_t self = {.source = source_of(simple), .duplicate = COLUMN_COUNT};
    for (column_t column = 0; column < COLUMN_COUNT; column++)
        self.places[column] = -1;
    for (column_t column = 0; column < COLUMN_COUNT; column++)
        place(&self, simple, column, columns[column].spellings);
    place_vague_names(&self, simple);
    arena_free(&arena);
    return self;
}

column_t layout_column_at(const layout_t *self, size_t place) {
    column_t column = 0;
    while (column < COLUMN_COUNT && self->places[column] != (int)place)
        column++;
    return column;
}

const link_field_t *column_field(column_t column) {
    return columns[column].field;
}

const char *column_name(column_t column) {
    return columns[column].field ? columns[column].field->shown_name : columns[column].name;
}

const char *source_name(source_t source) {
    static const char *const names[] = {
        [SOURCE_GENERIC] = "generic", [SOURCE_SHORTWIRE] = "shortwire",
        [SOURCE_BITLY] = "bitly",     [SOURCE_REBRANDLY] = "rebrandly",
        [SOURCE_SHLINK] = "shlink",   [SOURCE_DUB] = "dub",
        [SOURCE_KUTT] = "kutt",       [SOURCE_YOURLS] = "yourls"};
    return names[source];
}
