/* What people type, and what browsers send. */
#include "gateway/api/yourls/form.h"
#include "gateway/http/request.h"
#include "gateway/redirect/client_address.h"
#include "proto/model/accounts/accounts.h"
#include "proto/model/clicks/visitor_headers.h"
#include "proto/model/links/code.h"
#include "proto/model/links/link_text.h"
#include "proto/model/url/percent.h"
#include "proto/model/url/query.h"
#include "proto/model/url/url.h"
#include "proto/model/values/language.h"
#include "proto/model/values/timestamp.h"
#include "targets.h"

static bool fits_header(slice_t text) {
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] < ' ' || (uint8_t)text.ptr[i] > '~')
            return false;
    return true;
}

void fuzz_url(arena_t *arena, slice_t input) {
    const url_policy_t policy = {.app_schemes = SLICE("app")};
    slice_t url, again;
    problem_t problem;
    if (url_normalise(arena, input, &policy, &url, &problem) != ST_OK) {
        INVARIANT(slice_is_utf8(slice_of(problem.detail)));
        return;
    }
    INVARIANT(url.len <= URL_MAX_BYTES && fits_header(url) && url_is_storable(url));
    INVARIANT(url_normalise(arena, url, &policy, &again, &problem) == ST_OK &&
              slice_equal(url, again));
    INVARIANT(fits_header(query_forward(arena, url, input)));
    url_split(arena, url, &(url_parts_t){0});
}

/* Nothing may be saved that a visitor cannot reach. */
void fuzz_alias(arena_t *arena, slice_t input) {
    slice_t code, visited;
    code_from_request(arena, input, &visited);
    link_text_parse(arena, input);
    if (code_from_alias(arena, input, &code, &(problem_t){0}) != ST_OK)
        return;
    INVARIANT(code_is_storable(code) && !code_is_reserved(code));
    INVARIANT(code_from_request(arena, percent_encode(arena, code, "/"), &visited) &&
              slice_equal(code, visited));
    slice_t url = arena_printf(arena, "https://sho.rt/%s", percent_encode(arena, code, "/").ptr);
    INVARIANT(slice_equal(code, link_text_parse(arena, code).bare_code) &&
              slice_equal(code, link_text_parse(arena, short_url_readable(arena, url)).host_code));
}

void fuzz_time(arena_t *arena, slice_t input) {
    int64_t time_ms, again_ms;
    problem_t problem;
    timestamp_parse(input, DATE_MEANS_END, &time_ms, &problem);
    if (timestamp_parse(input, DATE_MEANS_START, &time_ms, &problem) == ST_OK)
        INVARIANT(timestamp_parse(timestamp_format(arena, time_ms), DATE_MEANS_START, &again_ms,
                                  &problem) == ST_OK &&
                  again_ms == time_ms - time_ms % 1000);
}

void fuzz_headers(arena_t *arena, slice_t input) {
    char place[DOMAIN_MAX_BYTES];
    address_t peer = {{127, 0, 0, 1}, IPV4_BYTES};
    subnets_t *proxies =
        subnets_new("", &(setting_texts_t){{"127.0.0.0/8", "2001:db8::/32"}, 2}, &(problem_t){0});
    address_t client = proxies_find_client(proxies, &peer, input);
    subnets_destroy(&proxies);
    INVARIANT(address_parse(address_text(arena, &client), &peer) &&
              slice_equal(address_bytes(&peer), address_bytes(&client)));
    INVARIANT(fits_header(referrer_host(input, place)) &&
              fits_header(language_canonical(arena, language_preferred(input))));
    INVARIANT(agent_classify(input).device <= DEVICE_TABLET);
    domain_from_host(arena, input);
}

/* The first line is the content type. */
void fuzz_forms(arena_t *arena, slice_t input) {
    form_t form = {0};
    slice_t type = slice_cut(&input, '\n');
    form_value(arena, input, "password");
    if (form_add_body(&form, arena, type, input, &(problem_t){0}) != ST_OK)
        return;
    INVARIANT(form.count <= FORM_MAX_FIELDS);
    for (size_t i = 0; i < form.count; i++)
        INVARIANT(slice_is_utf8(form.items[i].value));
}
