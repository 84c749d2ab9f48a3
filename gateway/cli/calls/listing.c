/* Lists of any length, in the memory of one page. */
#include <inttypes.h>

#include "gateway/cli/calls/api_command.h"
#include "gateway/cli/terminal/terminal.h"
#include "proto/model/values/page.h"

enum { USUAL_LIMIT = 50 };

typedef struct {
    const api_command_t *api;
    bool is_json;
    columns_t columns;
    int64_t shown;
} listing_t;

/* All pages make one document, in the shape of a single page. */
static void print_json_rows(const listing_t *self, const json_t *rows) {
    arena_t arena = {0};
    buffer_t text = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (self->shown || i)
            buffer_add_byte(&text, ',');
        else
            buffer_printf(&text, "{\"%s\":[", self->api->plural);
        terminal_add_text(&text, json_text(&arena, json_array_get(rows, i)));
    }
    printf("%.*s", SLICE_ARG(buffer_slice(&text)));
    buffer_free(&text);
    arena_free(&arena);
}

static status_t print_page(listing_t *self, const json_t *page, problem_t *problem) {
    const json_t *rows = json_object_get(page, self->api->plural);
    if (!json_is_array(rows))
        return problem_set(problem, ST_BAD_MESSAGE, "the reply has no %s; check --url",
                           self->api->plural);
    if (self->is_json)
        print_json_rows(self, rows);
    else if (json_array_size(rows))
        display_rows(&self->columns, self->api->columns, rows);
    self->shown += (int64_t)json_array_size(rows);
    return terminal_flush(stdout, "standard output", problem);
}

static void finish(const listing_t *self, arena_t *arena, const char *cursor) {
    if (self->is_json) {
        json_t *next = cursor ? json_string(cursor) : json_null();
        if (!self->shown)
            printf("{\"%s\":[", self->api->plural);
        terminal_print("],\"next_cursor\":%s}", json_text(arena, next).ptr);
        json_decref(next);
    } else if (cursor) {
        terminal_notice("There are more %s; --all or a larger --limit shows them.",
                        self->api->plural);
    } else if (!self->shown) {
        terminal_notice("No %s.", self->api->plural);
    }
}

status_t listing_run(invocation_t *invocation) {
    arena_t *arena = invocation->arena;
    listing_t self = {.api = invocation->command->api,
                      .is_json = invocation_flag(invocation, "json") != NULL};
    int64_t limit = invocation_flag(invocation, "all") ? INT64_MAX : USUAL_LIMIT;
    const char *cursor = invocation_flag(invocation, "cursor");
    call_t call;
    TRY(invocation_number(invocation, "limit", 1, INT32_MAX, &limit));
    TRY(api_command_prepare(invocation, &call));
    do {
        int64_t wanted = limit - self.shown < PAGE_MAX_ROWS ? limit - self.shown : PAGE_MAX_ROWS;
        call_set_parameter(&call, "limit", arena_printf(arena, "%" PRId64, wanted).ptr);
        call_set_parameter(&call, "cursor", cursor);
        json_t *page;
        TRY(remote_call_with_retries(invocation->remote, &call, &page));
        status_t status = print_page(&self, page, invocation->problem);
        cursor = reply_text(page, "next_cursor", NULL);
        cursor = cursor ? arena_string(arena, slice_of(cursor)) : NULL;
        json_decref(page);
        TRY(status);
    } while (cursor && self.shown < limit);
    finish(&self, arena, cursor);
    return ST_OK;
}
