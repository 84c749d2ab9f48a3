#include "proto/model/links/link_text.h"

#include "proto/base/memory.h"
#include "proto/model/links/code.h"
#include "proto/model/url/host.h"
#include "proto/model/url/percent.h"

enum { TEXT_MAX_BYTES = 8192, HOST_MAX_BYTES = 1024 };

/* No code begins or ends with any of these. */
#define BEFORE_LINK " \t\r\n<([\"'"
#define AFTER_LINK " \t\r\n>)]\"'+/.,;:!"

/* Nor with these, which word processors and chat programs put around a link. */
static const char *const wrappers[] = {"`", "“",  "”",      "„",      "‘",      "’",      "«",
                                       "»", "。", "\u00A0", "\u200B", "\u200E", "\u202F", "\uFEFF"};

static size_t wrapper_bytes(slice_t text, slice_t ascii, bool is_at_end) {
    if (text.len && slice_has(ascii, text.ptr[is_at_end ? text.len - 1 : 0]))
        return 1;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        slice_t wrapper = slice_of(wrappers[i]);
        if ((is_at_end ? slice_ends_with : slice_starts_with)(text, wrapper))
            return wrapper.len;
    }
    return 0;
}

static slice_t without_leading(slice_t text, slice_t bytes) {
    for (size_t len; (len = wrapper_bytes(text, bytes, false));)
        text = slice_skip(text, len);
    return text;
}

/* Empty if no link can have it. */
static slice_t code_of(arena_t *arena, slice_t decoded) {
    decoded = without_leading(decoded, SLICE("/"));
    for (size_t len; (len = wrapper_bytes(decoded, SLICE(AFTER_LINK), true));)
        decoded.len -= len;
    slice_t code;
    return code_from_request(arena, percent_encode(arena, decoded, ""), &code) ? code : SLICE("");
}

static bool take_scheme(slice_t *text) {
    const slice_t schemes[] = {SLICE("https://"), SLICE("http://")};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (slice_equal_nocase(slice_head(*text, schemes[i].len), schemes[i])) {
            *text = slice_skip(*text, schemes[i].len);
            return true;
        }
    }
    return false;
}

/* The keycap emoji of "#" may stand in an alias, and does not start a fragment. */
static bool starts_fragment(slice_t rest) {
    return rest.ptr[0] == '#' && !slice_starts_with(rest, SLICE("#\uFE0F\u20E3")) &&
           !slice_starts_with(rest, SLICE("#\u20E3"));
}

static slice_t without_query_and_fragment(slice_t url) {
    size_t len = 0;
    while (len < url.len && url.ptr[len] != '?' && !starts_fragment(slice_skip(url, len)))
        len++;
    return slice_head(url, len);
}

/* Empty if it is none. */
static slice_t host_of(arena_t *arena, slice_t authority) {
    size_t len = authority.len;
    while (len && ascii_is_digit(authority.ptr[len - 1]))
        len--;
    if (len && authority.ptr[len - 1] == ':')
        authority.len = len - 1;
    slice_t host;
    bool is_host = authority.len <= HOST_MAX_BYTES && slice_is_utf8(authority) &&
                   host_canonical(arena, authority, &host, &(problem_t){0}) == ST_OK;
    return is_host ? host_without_final_dot(host) : SLICE("");
}

link_text_t link_text_parse(arena_t *arena, slice_t text) {
    link_text_t parsed = {0};
    if (text.len > TEXT_MAX_BYTES)
        return parsed;
    /* No code holds a "%", so decoding cannot turn one code into another. */
    text = without_leading(percent_decode(arena, text), SLICE(BEFORE_LINK));
    if (!take_scheme(&text))
        parsed.bare_code = code_of(arena, text);
    slice_t path = without_query_and_fragment(without_leading(text, SLICE("/")));
    slice_t authority = slice_cut(&path, '/');
    parsed.host_code = code_of(arena, path);
    if (parsed.host_code.len)
        parsed.host = host_of(arena, authority);
    return parsed;
}

slice_t short_url_readable(arena_t *arena, slice_t url) {
    slice_t path = url;
    if (!take_scheme(&path))
        return url;
    slice_cut(&path, '/');
    slice_t code = percent_decode(arena, path);
    if (code.len == path.len || !code_is_storable(code))
        return url;
    return arena_printf(arena, "%.*s%.*s", SLICE_ARG(slice_head(url, url.len - path.len)),
                        SLICE_ARG(code));
}
