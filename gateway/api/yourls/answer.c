#include "gateway/api/yourls/answer.h"

#include "proto/model/values/text.h"

static int http_status_of(status_t status) {
    int http = status_http(status);
    return http == 401 ? 403 : http == 409 ? 400 : http == 410 ? 404 : http > 500 ? 500 : http;
}

/* A cause that YOURLS does not know keeps our own name for it. */
static const char *code_of(const problem_t *problem) {
    if (problem->status == ST_REDIRECT_LOOP)
        return "noloop";
    if (strcmp(problem->field, "long_url") == 0)
        return "nourl";
    if (strcmp(problem->field, "custom_alias") == 0)
        return "keyword";
    return status_http(problem->status) >= 500 ? "db" : status_code(problem->status);
}

answer_t answer_of_problem(arena_t *arena, const problem_t *problem) {
    int http = http_status_of(problem->status);
    const char *number = arena_printf(arena, "%d", http).ptr;
    return (answer_t){http,
                      json_pack("{s:s, s:s+, s:s, s:s, s:s}", "status", "fail", "code",
                                "error:", code_of(problem), "message", problem->detail, "errorCode",
                                number, "statusCode", number),
                      arena_copy(arena, slice_of(problem->detail))};
}

static void write_text(slice_t text, buffer_t *out) {
    while (text.len) {
        slice_t from_character = text;
        int32_t point = text_take_character(&text);
        if (point == '&' || point == '<' || point == '>')
            buffer_add_text(out, point == '&' ? "&amp;" : point == '<' ? "&lt;" : "&gt;");
        else if (point < ' ' || (point >= 0xfffd && point <= 0xffff)) /* no XML parser takes them */
            buffer_add_text(out, "\uFFFD");
        else
            buffer_add(out, slice_head(from_character, from_character.len - text.len));
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): our own replies, three levels deep */
static void write_element(const char *name, json_t *value, buffer_t *out) {
    buffer_printf(out, "<%s>", name);
    if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    write_text(slice_at(json_string_value(value), json_string_length(value)), out);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        write_element(json_object_iter_key(at), json_object_iter_value(at), out);
    buffer_printf(out, "</%s>", name);
}

void answer_write_xml(const answer_t *self, buffer_t *out) {
    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    write_element("root", self->fields, out);
    buffer_add_byte(out, '\n');
}
