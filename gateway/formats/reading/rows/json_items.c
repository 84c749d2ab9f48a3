#include "gateway/formats/reading/rows/json_items.h"

#include "gateway/formats/reading/rows/row.h"
#include "proto/base/memory.h"

enum { LIST_MAX_DEPTH = 2 };

static void keep(json_items_t *self, char c) {
    if (self->is_after_list)
        return;
    if (!self->item.len)
        self->item_line = self->lines_ended + 1;
    if (self->item.len < ROW_MAX_BYTES)
        buffer_add_byte(&self->item, (uint8_t)c);
    else
        self->is_too_long = true;
}

static status_t end_item(json_items_t *self) {
    slice_t text = slice_trim(buffer_slice(&self->item));
    const char *fault = self->is_too_long ? "the item is longer than 256 KiB" : NULL;
    self->item.len = 0;
    self->is_too_long = false;
    return line_is_blank_or_comment(text) ? ST_OK
                                          : self->take(self->context, self->item_line, text, fault);
}

/* Whether the "[" that comes next opens the links, and not a part of one link. */
static bool is_list_next(const json_items_t *self) {
    static const char *const lists[] = {"\"data\"",    "\"links\"", "\"items\"",
                                        "\"results\"", "\"urls\"",  "\"shortUrls\""};
    if (self->list_depth || self->is_after_list || self->depth > LIST_MAX_DEPTH)
        return false;
    slice_t before = slice_head(buffer_slice(&self->item), self->key_at);
    slice_t key = slice_skip(buffer_slice(&self->item), self->key_at);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (slice_starts_with(key, slice_of(lists[i])))
            return !slice_contains(before, SLICE("://")) || slice_contains(before, SLICE("\"next"));
    return self->depth == 0;
}

static status_t take_opening(json_items_t *self, char c) {
    /* A "{" at the start of a line begins a new item, so a truncated NDJSON line loses only itself.
     */
    if (c == '{' && self->previous == '\n' && self->depth && !self->list_depth) {
        TRY(end_item(self));
        self->depth = 0;
        self->is_after_list = false;
    }
    if (c == '[' && is_list_next(self)) {
        self->list_depth = self->depth + 1;
        self->item.len = 0;
        self->is_too_long = false;
    } else {
        keep(self, c);
    }
    self->depth++;
    return ST_OK;
}

static status_t take_closing(json_items_t *self, char c) {
    if (self->depth-- == self->list_depth) {
        self->list_depth = 0;
        self->is_after_list = self->depth > 0;
        return end_item(self);
    }
    keep(self, c);
    self->is_after_list &= self->depth > 0;
    return self->depth == self->list_depth ? end_item(self) : ST_OK;
}

static status_t take_byte(json_items_t *self, char c) {
    if (self->is_in_plain_line && c == '\n') {
        self->is_in_plain_line = false;
        return end_item(self);
    }
    if (self->is_in_string) {
        self->is_in_string = c != '\n' && (self->is_escaped || c != '"');
        self->is_escaped = self->is_in_string && !self->is_escaped && c == '\\';
    } else if (self->is_in_plain_line) {
        /* It lasts to the end of the line. */
    } else if (c == '{' || c == '[') {
        return take_opening(self, c);
    } else if (c == ',' && self->depth == self->list_depth) {
        return end_item(self);
    } else if (!self->item.len && ascii_is_space(c)) {
        return ST_OK;
    } else if (!self->depth) {
        self->is_in_plain_line = true;
    } else if (c == '}' || c == ']') {
        return take_closing(self, c);
    } else if (c == '"') {
        self->is_in_string = true;
        self->key_at = self->item.len;
    }
    keep(self, c);
    return ST_OK;
}

status_t json_items_feed(json_items_t *self, slice_t text, bool is_last) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        TRY(take_byte(self, c));
        self->lines_ended += c == '\n';
        self->previous = c;
    }
    if (!is_last)
        return ST_OK;
    if (!self->list_depth)
        return end_item(self);
    return self->take(self->context, self->item.len ? self->item_line : self->lines_ended + 1,
                      SLICE(""),
                      "the JSON array never ends: the file is cut short, or a bracket is missing "
                      "from here on; export it again");
}
