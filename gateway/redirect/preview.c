#include "gateway/redirect/preview.h"

#include "gateway/redirect/pages.h"
#include "gateway/service/abuse/revoke.h"
#include "proto/model/url/percent.h"
#include "proto/model/url/url.h"

enum { FORM_MAX_BYTES = 8 * 1024 };

#define REPORT_FORM                                                                                \
    "<details><summary>Report this link</summary><form method=\"post\"><label>What is wrong with " \
    "it? "                                                                                         \
    "<textarea name=\"reason\" rows=\"3\" maxlength=\"500\" required></textarea></label> "         \
    "<button>Send report</button></form></details>"

static visitor_page_t take_report(const visits_t *visits, request_t *request,
                                  const origin_t *origin, const link_name_t *name) {
    operation_t operation = {visits->service, &request->arena, &request->problem, request->now_ms,
                             .caller.address = origin->address};
    slice_t form;
    status_t status = request_read_body(request, FORM_MAX_BYTES, &form);
    if (status == ST_OK)
        status = report_file(&operation, name, form_value(&request->arena, form, "reason"));
    if (status == ST_OK)
        return PAGE_REPORTED;
    if (status == ST_RATE_LIMITED)
        return PAGE_TOO_MANY;
    return status_http(status) < 500 ? PAGE_BAD_REPORT : PAGE_UNAVAILABLE;
}

/* The host stands by itself and in ASCII, so that a long or look-alike address cannot hide it. */
static slice_t describe_url(arena_t *arena, slice_t url) {
    url_parts_t parts = {0};
    url_split(arena, url, &parts);
    return arena_printf(arena, "<p class=\"destination\"><strong>%s</strong><br><code>%s</code>",
                        html_escape(arena, parts.host).ptr, html_escape(arena, url).ptr);
}

static slice_t describe(arena_t *arena, const behaviour_t *behaviour) {
    if (behaviour->password_hash.len)
        return SLICE("<p>This link has a password, so its destination is not shown.");
    behaviour_t live = {.destination_url = behaviour->destination_url, .rules = behaviour->rules};
    text_list_t urls = behaviour_urls(arena, &live);
    slice_t html = SLICE("");
    for (size_t i = 0; i < urls.count; i++)
        html = arena_printf(arena, "%.*s%s%s", SLICE_ARG(html),
                            i == 1 ? "<p>Some visitors are sent elsewhere:" : "",
                            describe_url(arena, urls.items[i]).ptr);
    return html;
}

void preview_serve(const visits_t *visits, request_t *request, const origin_t *origin,
                   slice_t domain, const target_t *target) {
    arena_t *arena = &request->arena;
    if (slice_is(request->method, "POST")) {
        reply_page(request, visits->pages,
                   take_report(visits, request, origin, &(link_name_t){domain, target->code}));
        return;
    }
    slice_t description = describe(arena, &target->behaviour);
    reply_page_with(request, visits->pages, PAGE_PREVIEW,
                    arena_printf(arena, "%.*s<p><a class=\"button\" href=\"/%s\">Go on</a></p>%s",
                                 SLICE_ARG(description),
                                 html_escape(arena, percent_encode(arena, target->code, "/")).ptr,
                                 REPORT_FORM));
}
