/* From flags and operands to a path, a query and a body. The server judges the values. */
#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/commands/input.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/model/links/link_text.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/checks.h"

void call_set_parameter(call_t *call, const char *name, const char *value) {
    size_t i = 0;
    while (i < CALL_MAX_PARAMETERS && call->query[i].name && strcmp(call->query[i].name, name) != 0)
        i++;
    INVARIANT(i < CALL_MAX_PARAMETERS);
    call->query[i].name = name;
    call->query[i].value = value;
}

/* Takes the value, which jansson has left NULL if its text was not UTF-8. */
static status_t set_field(json_t *body, const char *name, json_t *value, problem_t *problem) {
    return json_object_set_new(body, name, value) == 0
               ? ST_OK
               : field_refuse(problem, name, "is not valid UTF-8");
}

static json_t *json_of_list(slice_t text) {
    json_t *list = json_array();
    while (list && text.len) {
        slice_t item = slice_trim(slice_cut(&text, ','));
        if (item.len && json_array_append_new(list, json_stringn(item.ptr, item.len)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static status_t read_secret(const char *path, json_t **secret, problem_t *problem) {
    input_t input;
    slice_t line = {0};
    status_t status = input_open(&input, path, problem);
    while (status == ST_OK && !line.ptr && !input.has_ended)
        status = input_next_line(&input, clock_steady_ms() + SECOND_MS, &line, problem);
    line.len -= slice_ends_with(line, SLICE("\r"));
    if (status == ST_OK && !line.len)
        status = problem_set(problem, ST_BAD_REQUEST, "the first line of %s is empty", input.name);
    *secret = status == ST_OK ? json_stringn(line.ptr, line.len) : NULL;
    input_close(&input);
    return status;
}

static status_t clear_fields(const invocation_t *invocation, slice_t names, json_t *body) {
    const command_field_t *fields = invocation->command->fields;
    while (names.len) {
        slice_t name = slice_trim(slice_cut(&names, ','));
        const command_field_t *field = fields;
        while (field->flag.name && !slice_is(name, field->flag.name) &&
               !slice_is(name, field->name))
            field++;
        if (!field->name || field->kind == FIELD_QUERY)
            return problem_set(invocation->problem, ST_BAD_REQUEST,
                               "--clear takes the names of flags that set something, not \"%.*s\"",
                               SLICE_ARG(name));
        if (invocation_flag(invocation, field->flag.name))
            return problem_set(invocation->problem, ST_BAD_REQUEST,
                               "--%s cannot be both given and cleared", field->flag.name);
        json_object_set_new(body, field->name, json_null());
    }
    return ST_OK;
}

static status_t add_field(const invocation_t *invocation, const command_field_t *field,
                          const char *text, json_t *body) {
    json_t *value = NULL;
    int64_t number = 0;
    json_error_t error;
    switch (field->kind) {
    case FIELD_CLEAR:
        return clear_fields(invocation, slice_of(text), body);
    case FIELD_NUMBER:
        TRY(invocation_number(invocation, field->flag.name, 0, INT64_MAX, &number));
        value = json_integer(number);
        break;
    case FIELD_JSON:
        value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
        if (!value)
            return problem_set(invocation->problem, ST_BAD_REQUEST, "--%s is not valid JSON: %s",
                               field->flag.name, error.text);
        break;
    case FIELD_SECRET:
        TRY(read_secret(text, &value, invocation->problem));
        break;
    case FIELD_LIST:
        value = json_of_list(slice_of(text));
        break;
    default:
        value = field->flag.placeholder ? json_string(text) : json_true();
    }
    return set_field(body, field->name, value, invocation->problem);
}

static status_t add_flags(const invocation_t *invocation, call_t *call, json_t *body) {
    for (const command_field_t *field = invocation->command->fields; field->flag.name; field++) {
        const char *text = invocation_flag(invocation, field->flag.name);
        if (!text)
            continue;
        if (field->kind != FIELD_QUERY) {
            TRY(add_field(invocation, field, text, body));
        } else if (command_flag_repeats(&field->flag)) {
            INVARIANT(!call->repeated_name);
            call->repeated_name = field->name;
            call->repeated_values = invocation_repeats(invocation, field->flag.name);
        } else {
            call_set_parameter(call, field->name, text);
        }
    }
    return ST_OK;
}

static bool can_name_link(arena_t *arena, slice_t operand) {
    link_text_t text = link_text_parse(arena, operand);
    return text.host.len || text.bare_code.len;
}

static status_t add_operands(const invocation_t *invocation, call_t *call, json_t *body) {
    const api_command_t *api = invocation->command->api;
    slice_t first = slice_of(invocation->operands[0]);
    if (!first.ptr) {
        call->path = api->path_if_bare ? api->path_if_bare : api->path;
        return ST_OK;
    }
    if (api->names_link && slice_contains(first, SLICE("://")) &&
        invocation_flag(invocation, "domain"))
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "a short URL names its domain; leave out --domain");
    /* In a path, these would lead to another route. */
    bool is_no_segment = !first.len || slice_is(first, ".") || slice_is(first, "..");
    if (is_no_segment || (api->names_link && !can_name_link(invocation->arena, first)))
        return problem_set(invocation->problem, ST_BAD_REQUEST, "%s needs %s, not \"%s\"",
                           invocation->command->name, invocation->command->operands,
                           invocation->operands[0]);
    const char *place = strstr(api->path, "{}");
    if (place)
        call->path =
            arena_printf(invocation->arena, "%.*s%.*s%s", (int)(place - api->path), api->path,
                         SLICE_ARG(percent_encode(invocation->arena, first, "")),
                         place + strlen("{}"))
                .ptr;
    slice_t last = invocation->operands[1] ? slice_of(invocation->operands[1]) : first;
    return api->last_operand ? set_field(body, api->last_operand, json_stringn(last.ptr, last.len),
                                         invocation->problem)
                             : ST_OK;
}

static status_t fill(const invocation_t *invocation, call_t *call, json_t *body) {
    TRY(add_flags(invocation, call, body));
    TRY(add_operands(invocation, call, body));
    if (json_object_size(body))
        call->body = json_text(invocation->arena, body);
    else if (slice_is(slice_of(call->method), "PATCH"))
        return problem_set(invocation->problem, ST_BAD_REQUEST,
                           "%s needs a flag that says what to change; --help lists them",
                           invocation->command->name);
    else if (slice_is(slice_of(call->method), "POST"))
        call->body = SLICE("{}");
    return ST_OK;
}

status_t api_command_prepare(const invocation_t *invocation, call_t *call) {
    const api_command_t *api = invocation->command->api;
    *call = (call_t){.method = api->method, .path = api->path};
    json_t *body = api->body ? json_loads(api->body, 0, NULL) : json_object();
    status_t status = fill(invocation, call, body);
    json_decref(body);
    return status;
}
