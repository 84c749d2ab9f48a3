#include "storage/check/verifier.h"

#include <stdarg.h>

#include "storage/shard/stored_bytes.h"

enum { SHOWN_KEY_BYTES = 120 };

status_t verifier_commit_expected(verifier_t *self) {
    return journal_commit(self->expected, 1, self->view.problem);
}

status_t verifier_expect_stored_bytes(verifier_t *self) {
    unsigned counted_slots;
    TRY(stored_bytes_counted_slots(&self->view, &counted_slots));
    stored_bytes_set_counted_slots(self->expected, counted_slots);
    return ST_OK;
}

status_t verifier_walk(verifier_t *self, family_t family, key_range_t range, row_fn *visit,
                       void *context) {
    view_t long_lived = verifier_lasting_view(self);
    cursor_t *cursor = cursor_open(&long_lived, family, range, SCAN_FORWARD);
    status_t status = ST_OK;
    for (slice_t key, value; status == ST_OK && cursor_next(cursor, &key, &value);) {
        arena_reset(self->view.arena);
        self->findings->records += family == FAMILY_RECORDS;
        status = visit(self, key, value, context);
        if (status == ST_OK && self->expected &&
            journal_pending_bytes(self->expected) >= JOURNAL_BULK_BYTES)
            status = verifier_commit_expected(self);
    }
    TRY(cursor_close(&cursor));
    return status;
}

static void note(verifier_t *self, slice_t text) {
    if (self->findings->faults++ < CHECK_MAX_LISTED)
        LIST_ADD(self->arena, self->findings->listed) = arena_copy(self->arena, text);
}

void verifier_fault(verifier_t *self, const char *format, ...) {
    buffer_t text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    note(self, buffer_slice(&text));
    buffer_free(&text);
    self->findings->is_only_derived = false;
}

const char *verifier_show(const verifier_t *self, slice_t key) {
    buffer_t text = {0};
    for (size_t i = 0; i < key.len && i < SHOWN_KEY_BYTES; i++) {
        uint8_t byte = (uint8_t)key.ptr[i];
        if (byte > ' ' && byte <= '~' && byte != '\\')
            buffer_add_byte(&text, byte);
        else
            buffer_printf(&text, "\\x%02x", byte);
    }
    const char *shown = arena_string(self->view.arena, buffer_slice(&text));
    buffer_free(&text);
    return shown;
}

bool verifier_decode(verifier_t *self, slice_t key, slice_t value, const codec_type_t *type,
                     void *record) {
    if (codec_decode(self->view.arena, type, value, record))
        return true;
    verifier_fault(self, "the %s record at %s cannot be read", type->name,
                   verifier_show(self, key));
    return false;
}

bool verifier_expect_key(verifier_t *self, slice_t key, slice_t proper) {
    if (slice_equal(key, proper))
        return true;
    verifier_fault(self, "the record at %s belongs at %s", verifier_show(self, key),
                   verifier_show(self, proper));
    return false;
}

status_t verifier_find(verifier_t *self, slice_t key, const codec_type_t *type) {
    arena_t *arena = self->view.arena;
    slice_t value;
    TRY(view_get(&self->view, FAMILY_RECORDS, key, &value));
    return codec_decode(arena, type, value, arena_alloc(arena, type->size)) ? ST_OK : ST_NOT_FOUND;
}

typedef struct {
    view_t view;
    cursor_t *cursor;
    bool has_row;
    slice_t key, value;
} side_t;

static void advance(side_t *side) {
    side->has_row = cursor_next(side->cursor, &side->key, &side->value);
}

static void open_side(side_t *side, view_t view, key_range_t range) {
    side->view = view;
    side->cursor = cursor_open(&side->view, FAMILY_DERIVED, range, SCAN_FORWARD);
    advance(side);
}

/* The fault of the row that sorts first, if it has one. */
static const char *compare_rows(arena_t *arena, const side_t *stored, const side_t *expected,
                                int order, same_fn *same) {
    if (order)
        return order < 0 ? "follows from no record" : "is missing";
    if (slice_equal(stored->value, expected->value) ||
        (same && same(arena, stored->key, stored->value, expected->value)))
        return NULL;
    return "differs from what its records give";
}

status_t verifier_compare_derived(verifier_t *self, key_range_t range, same_fn *same) {
    TRY(verifier_commit_expected(self));
    arena_t *arena = self->view.arena;
    side_t stored, expected;
    open_side(&stored, verifier_lasting_view(self), range);
    open_side(&expected, journal_view(self->expected, self->arena, self->view.problem), range);
    while (stored.has_row || expected.has_row) {
        arena_reset(arena);
        int order = stored.has_row && expected.has_row ? slice_compare(stored.key, expected.key)
                                                       : expected.has_row - stored.has_row;
        const char *fault = compare_rows(arena, &stored, &expected, order, same);
        if (fault)
            note(self,
                 arena_printf(arena, "the derived row %s %s",
                              verifier_show(self, order > 0 ? expected.key : stored.key), fault));
        if (order <= 0)
            advance(&stored);
        if (order >= 0)
            advance(&expected);
    }
    status_t status = cursor_close(&stored.cursor);
    TRY(cursor_close(&expected.cursor));
    return status;
}
