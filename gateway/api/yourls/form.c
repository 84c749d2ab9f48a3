#include "gateway/api/yourls/form.h"

enum { BOUNDARY_MAX_BYTES = 70 };

static status_t add_field(form_t *self, arena_t *arena, query_parameter_t field,
                          problem_t *problem) {
    if (self->count == FORM_MAX_FIELDS)
        return problem_set(problem, ST_BAD_REQUEST, "send at most %d parameters", FORM_MAX_FIELDS);
    if (!slice_is_utf8(field.value))
        return problem_set(problem, ST_BAD_REQUEST, "a parameter is not valid UTF-8");
    LIST_ADD(arena, *self) = field;
    return ST_OK;
}

status_t form_add_urlencoded(form_t *self, arena_t *arena, slice_t text, problem_t *problem) {
    while (text.len) {
        slice_t pair = slice_cut(&text, '&');
        if (pair.len)
            TRY(add_field(self, arena, query_parameter_decode(arena, pair), problem));
    }
    return ST_OK;
}

/* From a header such as `form-data; name="url"`. */
static slice_t header_option(slice_t header, slice_t name) {
    slice_cut(&header, ';');
    while (header.len) {
        slice_t found = slice_trim(slice_cut(&header, '=')), value;
        header = slice_trim(header);
        if (slice_starts_with(header, SLICE("\""))) {
            header = slice_skip(header, 1);
            value = slice_cut(&header, '"');
            slice_cut(&header, ';');
        } else {
            value = slice_trim(slice_cut(&header, ';'));
        }
        if (slice_equal_nocase(found, name))
            return value;
    }
    return SLICE("");
}

/* Like slice_cut for a longer separator, but false when that is not there. */
static bool cut_at(slice_t *rest, slice_t separator, slice_t *before) {
    const char *at = rest->len ? memmem(rest->ptr, rest->len, separator.ptr, separator.len) : NULL;
    if (!at)
        return false;
    *before = slice_head(*rest, (size_t)(at - rest->ptr));
    *rest = slice_skip(*rest, before->len + separator.len);
    return true;
}

static status_t malformed(problem_t *problem, const char *why) {
    return problem_set(problem, ST_BAD_REQUEST, "the multipart body is malformed: %s", why);
}

static status_t add_part(form_t *self, arena_t *arena, slice_t part, problem_t *problem) {
    slice_t headers, name = {0};
    if (!cut_at(&part, SLICE("\r\n\r\n"), &headers))
        return malformed(problem, "a part has no empty line after its headers");
    while (headers.len) {
        slice_t line = slice_cut(&headers, '\n');
        if (slice_equal_nocase(slice_cut(&line, ':'), SLICE("Content-Disposition")))
            name = header_option(line, SLICE("name"));
    }
    return name.len ? add_field(self, arena, (query_parameter_t){name, part}, problem)
                    : malformed(problem, "a part has no name");
}

static status_t add_multipart(form_t *self, arena_t *arena, slice_t boundary, slice_t body,
                              problem_t *problem) {
    if (!boundary.len || boundary.len > BOUNDARY_MAX_BYTES || slice_has(boundary, '\0'))
        return malformed(problem, "its Content-Type needs a boundary of 1 to 70 characters");
    slice_t delimiter = arena_printf(arena, "\r\n--%.*s", SLICE_ARG(boundary)), part;
    slice_t opening = slice_skip(delimiter, strlen("\r\n"));
    if (slice_starts_with(body, opening))
        body = slice_skip(body, opening.len);
    else if (!cut_at(&body, delimiter, &part))
        return malformed(problem, "its boundary does not appear in it");
    while (!slice_starts_with(body, SLICE("--"))) {
        if (!cut_at(&body, delimiter, &part))
            return malformed(problem, "it ends before its closing boundary");
        TRY(add_part(self, arena, part, problem));
    }
    return ST_OK;
}

status_t form_add_body(form_t *self, arena_t *arena, slice_t content_type, slice_t body,
                       problem_t *problem) {
    slice_t options = content_type;
    if (body.len &&
        slice_equal_nocase(slice_trim(slice_cut(&options, ';')), SLICE("multipart/form-data")))
        return add_multipart(self, arena, header_option(content_type, SLICE("boundary")), body,
                             problem);
    return form_add_urlencoded(self, arena, body, problem);
}

slice_t form_get(const form_t *self, const char *name) {
    for (size_t i = self->count; i > 0; i--)
        if (slice_is(self->items[i - 1].name, name))
            return self->items[i - 1].value;
    return SLICE("");
}

slice_t form_key(const form_t *self) {
    slice_t key = form_get(self, "signature");
    return slice_trim(key.len ? key : form_get(self, "password"));
}
