#include "gateway/cli/calls/api_command.h"

#include "gateway/cli/terminal/terminal.h"

/* A write that was refused for its rate was not made. After any other failure it may have been. */
static status_t make_call(const invocation_t *invocation, const call_t *call, json_t **reply) {
    status_t status;
    do
        status = remote_call(invocation->remote, call, reply);
    while (status != ST_OK && (!call->method || status == ST_RATE_LIMITED) &&
           remote_await_retry(invocation->remote));
    return status;
}

static void show(const invocation_t *invocation, json_t *reply) {
    const api_command_t *api = invocation->command->api;
    if (invocation_flag(invocation, "json"))
        terminal_print("%s", reply ? json_text(invocation->arena, reply).ptr : "{}");
    else if (api->plural)
        display_rows(&(columns_t){0}, api->columns, json_object_get(reply, api->plural));
    else if (api->show)
        api->show(invocation, reply);
    else if (api->done)
        terminal_print("%s %s", api->done, invocation->operands[0]);
    else
        display_record(reply);
}

status_t api_command_send(const invocation_t *invocation, const call_t *call, json_t **reply) {
    *reply = NULL;
    TRY(make_call(invocation, call, slice_is(slice_of(call->method), "DELETE") ? NULL : reply));
    show(invocation, *reply);
    return ST_OK;
}

status_t api_command_run(invocation_t *invocation) {
    call_t call;
    json_t *reply;
    TRY(api_command_prepare(invocation, &call));
    TRY(api_command_send(invocation, &call, &reply));
    json_decref(reply);
    return ST_OK;
}
