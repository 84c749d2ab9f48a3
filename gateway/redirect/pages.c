#include "gateway/redirect/pages.h"

#include "gateway/http/reply.h"

#define DOCUMENT(heading, text)                                                                    \
    "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">"                                  \
    "<meta name=\"viewport\" content=\"width=device-width\"><meta name=\"robots\" "                \
    "content=\"noindex\">"                                                                         \
    "<title>" heading "</title><style>:root{color-scheme:light dark}"                              \
    "body{font:1.1rem/1.5 system-ui,sans-serif;max-width:30rem;margin:20vh auto;padding:0 1rem}"   \
    "code{overflow-wrap:anywhere}"                                                                 \
    "</style><main><h1>" heading "</h1><p>" text

#define AS_ROW(name, status, outcome, heading, text) {status, outcome, DOCUMENT(heading, text)},
static const struct {
    int status;
    metric_t outcome;
    const char *html;
} rows[] = {PAGES(AS_ROW)};

slice_t html_escape(arena_t *arena, slice_t text) {
    char *escaped = arena_alloc(arena, sizeof "&#00;" * text.len + 1), *end = escaped;
    for (size_t i = 0; i < text.len; i++) {
        if (slice_has(SLICE("&<>\"'"), text.ptr[i]))
            end = slice_copy_to(end, arena_printf(arena, "&#%d;", text.ptr[i]));
        else
            *end++ = text.ptr[i];
    }
    return slice_at(escaped, (size_t)(end - escaped));
}

void reply_page(request_t *request, metrics_t *metrics, visitor_page_t page) {
    reply_page_with(request, metrics, page, SLICE(""));
}

void reply_page_with(request_t *request, metrics_t *metrics, visitor_page_t page, slice_t more) {
    if (rows[page].outcome != METRIC_COUNT)
        metric_add(metrics, rows[page].outcome, 1);
    if (page == PAGE_OVER_QUOTA)
        reply_header(request, "Retry-After", SLICE("3600"));
    else if (rows[page].status == 429 || rows[page].status == 503)
        reply_retry_after(request);
    /* Or the password form would be counted as the referrer. */
    reply_header(request, "Referrer-Policy", SLICE("no-referrer"));
    reply_header(request, "Content-Security-Policy",
                 SLICE("default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"));
    reply_send(
        request, rows[page].status, "text/html; charset=utf-8",
        arena_printf(&request->arena, "%s%.*s</main></html>\n", rows[page].html, SLICE_ARG(more)));
}
