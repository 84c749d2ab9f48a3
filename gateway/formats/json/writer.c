#include "gateway/formats/json/writer.h"

#include "gateway/formats/json/fields.h"

static int write_piece(const char *bytes, size_t len, void *out) {
    buffer_add(out, slice_at(bytes, len));
    return 0;
}

void json_write(buffer_t *out, json_t *value) {
    /* jansson sets up a table for each value that it prints. */
    if (!value || json_is_null(value))
        buffer_add(out, SLICE("null"));
    else if (json_is_boolean(value))
        buffer_add(out, json_is_true(value) ? SLICE("true") : SLICE("false"));
    else if (json_is_array(value) && !json_array_size(value))
        buffer_add(out, SLICE("[]"));
    else
        json_dump_callback(value, write_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static void write_quoted(buffer_t *out, slice_t text) {
    char *start = buffer_reserve(out, text.len + 2);
    *start = *slice_copy_to(start + 1, text) = '"';
    out->len += text.len + 2;
}

static void write_name(buffer_t *out, const char *name) {
    if (out->ptr[out->len - 1] != '{')
        buffer_add_byte(out, ',');
    write_quoted(out, slice_of(name));
    buffer_add_byte(out, ':');
}

void json_writer_add(json_writer_t self, const char *name, json_t *value) {
    if (self.tree) {
        json_set(self.tree, name, value);
    } else if (value) {
        write_name(self.text, name);
        json_write(self.text, value);
    }
}

static bool needs_no_escaping(slice_t text) {
    for (size_t i = 0; i < text.len; i++) {
        uint8_t byte = (uint8_t)text.ptr[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            return false;
    }
    return true;
}

void json_writer_add_text(json_writer_t self, const char *name, slice_t text) {
    if (self.tree || !needs_no_escaping(text)) {
        json_writer_add(self, name, json_of_text(text));
        return;
    }
    write_name(self.text, name);
    write_quoted(self.text, text);
}

void json_writer_add_optional_text(json_writer_t self, const char *name, slice_t text) {
    if (text.len)
        json_writer_add_text(self, name, text);
    else
        json_writer_add(self, name, json_null());
}

void json_writer_add_time(json_writer_t self, arena_t *arena, const char *name, int64_t time_ms) {
    json_writer_add_optional_text(self, name,
                                  time_ms ? timestamp_format(arena, time_ms) : SLICE(""));
}

void json_writer_add_count(json_writer_t self, const char *name, uint64_t count) {
    if (self.tree) {
        json_writer_add(self, name, json_integer((json_int_t)count));
        return;
    }
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + count % 10);
    while (count /= 10);
    write_name(self.text, name);
    buffer_add(self.text, slice_at(digits + at, sizeof digits - at));
}

json_writer_t json_writer_open(json_writer_t self, const char *name) {
    if (self.tree) {
        json_t *inner = json_object();
        json_set(self.tree, name, inner);
        return (json_writer_t){.tree = inner};
    }
    write_name(self.text, name);
    buffer_add_byte(self.text, '{');
    return self;
}

void json_writer_close(json_writer_t self) {
    if (!self.tree)
        buffer_add_byte(self.text, '}');
}
