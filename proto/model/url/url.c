/* URLs are split here rather than by libcurl, whose parser differs from browsers even on the host.
 */
#include "proto/model/url/url.h"

#include <arpa/inet.h>

#include "proto/model/url/host.h"
#include "proto/model/url/percent.h"
#include "proto/model/values/text.h"

enum {
    /* Decoding a host is all that makes a URL much shorter. */
    TYPED_MAX_BYTES = PERCENT_BYTE_LENGTH * URL_MAX_BYTES,
    QUOTED_SCHEME_MAX_BYTES = 32,
};

/* A URL as it was written. Each of the last four keeps its leading ":", "/", "?" or "#". */
typedef struct {
    slice_t scheme;
    unsigned default_port; /* not 0 for the standard's special schemes, which always have a host */
    bool has_authority;
    slice_t canonical_host; /* of special schemes only */
    unsigned port_number;
    slice_t host;
    slice_t port;
    slice_t path;
    slice_t query;
    slice_t fragment;
} pieces_t;

/* `len` counts on past the limit, so that a refusal can tell the size. */
typedef struct {
    char bytes[URL_MAX_BYTES];
    size_t len;
} output_t;

/* Takes from `rest` what precedes the first of the `stops`. */
static slice_t take_until(slice_t *rest, const char *stops) {
    slice_t head = *rest;
    for (; *stops; stops++)
        head = slice_cut(&head, *stops);
    *rest = slice_skip(*rest, head.len);
    return head;
}

static bool has_any(slice_t text, const char *characters) {
    take_until(&text, characters);
    return text.len > 0;
}

/* Whether a comma-separated list names the scheme. */
static bool is_listed(slice_t scheme, slice_t list) {
    while (list.len)
        if (slice_equal_nocase(slice_trim(slice_cut(&list, ',')), scheme))
            return true;
    return false;
}

static bool is_web_scheme(slice_t scheme) {
    return is_listed(scheme, SLICE("https,http"));
}

static bool is_contact_scheme(slice_t scheme) {
    return is_listed(scheme, SLICE("mailto,tel"));
}

static unsigned default_port(slice_t scheme) {
    if (is_listed(scheme, SLICE("https,wss")))
        return 443;
    if (is_listed(scheme, SLICE("http,ws")))
        return 80;
    return is_listed(scheme, SLICE("ftp")) ? 21 : 0;
}

static bool is_scheme(slice_t text) {
    return text.len && ascii_is_letter(text.ptr[0]) && text_is_alnum_or(text, "+-.");
}

/* The last three wrap another URL, which could be one of the others. */
bool url_scheme_can_be_allowed(slice_t scheme) {
    return is_scheme(scheme) &&
           !is_listed(scheme,
                      SLICE("javascript,vbscript,data,file,blob,filesystem,view-source,jar"));
}

/* Empty when the text does not start with a scheme and a colon. */
static slice_t scheme_of(slice_t text) {
    slice_t scheme = take_until(&text, ":");
    return text.len && is_scheme(scheme) ? scheme : SLICE("");
}

static status_t refuse_scheme(slice_t scheme, problem_t *problem) {
    if (!scheme.len)
        return problem_set(problem, ST_INVALID_URL,
                           "This is not a URL: it starts with neither a scheme nor a host name. "
                           "Write it in full, as in https://example.com/page.");
    return problem_set(problem, ST_INVALID_URL,
                       "The scheme \"%.*s:\" is %s. Use http, https, mailto or tel.",
                       SLICE_ARG(slice_head(scheme, QUOTED_SCHEME_MAX_BYTES)),
                       url_scheme_can_be_allowed(scheme)
                           ? "not allowed unless the operator lists it as an app scheme"
                           : "never allowed, as it can run code or read a visitor's files");
}

static status_t check_text(slice_t text, problem_t *problem) {
    if (!text.len)
        return problem_set(problem, ST_INVALID_URL,
                           "The URL is empty. Write one such as https://example.com/page.");
    if (text.len > TYPED_MAX_BYTES)
        return problem_set(problem, ST_INVALID_URL, "The URL is %zu bytes long; the limit is %d.",
                           text.len, URL_MAX_BYTES);
    if (!slice_is_utf8(text))
        return problem_set(problem, ST_INVALID_URL,
                           "The URL is not valid UTF-8. Convert it, or percent-encode its bytes.");
    if (text_has_control(text))
        return problem_set(problem, ST_INVALID_URL,
                           "The URL contains a control character, such as a tab or a line break. "
                           "Remove it, or percent-encode it.");
    return ST_OK;
}

static slice_t take_host(slice_t *authority) {
    slice_t start = *authority;
    if (slice_starts_with(start, SLICE("[")))
        take_until(authority, "]");
    take_until(authority, ":");
    return slice_head(start, start.len - authority->len);
}

/* Whether text without a scheme plainly starts with a site: "example.com/page" and "localhost:3000"
 * do; "hello", "v1.2", "sms:12345" and "team@example.com" do not. */
static bool starts_with_site(arena_t *arena, slice_t text) {
    slice_t port = take_until(&text, "/?#");
    slice_t typed = take_host(&port);
    slice_t host;
    uint64_t number;
    problem_t ignored;
    if ((port.len && !slice_to_u64(slice_skip(port, 1), &number)) ||
        host_canonical(arena, typed, &host, &ignored) != ST_OK || has_any(host, "!$&'()*+,;=~"))
        return false;
    if (host.ptr[0] == '[' || slice_is(host, "localhost"))
        return true;
    slice_t last = host_last_label(host);
    if (ascii_is_digit(last.ptr[0]))
        return slice_equal(host, typed) && slice_to_u64(last, &number);
    return last.len >= 2 && slice_has(host_without_final_dot(host), '.');
}

/* An app's host is not looked up, and a browser only checks its characters. */
static status_t check_app_host(arena_t *arena, const pieces_t *url, problem_t *problem) {
    slice_t address;
    if (slice_starts_with(url->host, SLICE("[")))
        return host_canonical(arena, url->host, &address, problem);
    if (has_any(url->host, " \"<>[\\]^|") || (url->port.len && !url->host.len))
        return problem_set(
            problem, ST_INVALID_URL,
            "What follows \"//\" is not a valid host. Check it for a typing mistake.");
    return ST_OK;
}

static status_t read_authority(arena_t *arena, slice_t authority, pieces_t *url,
                               problem_t *problem) {
    if (slice_has(authority, '@'))
        return problem_set(problem, ST_INVALID_URL,
                           "The URL has a user name or password (userinfo) before its host, which "
                           "can disguise where it leads. Remove it along with the \"@\".");
    url->host = take_host(&authority);
    url->port = authority;
    TRY(url->default_port ? host_canonical(arena, url->host, &url->canonical_host, problem)
                          : check_app_host(arena, url, problem));
    uint64_t port = url->default_port;
    if (url->port.len > 1 && (!slice_to_u64(slice_skip(url->port, 1), &port) || port > UINT16_MAX))
        return problem_set(problem, ST_INVALID_URL,
                           "The port, after the host and a colon, must be a number up to %d.",
                           UINT16_MAX);
    url->port_number = (unsigned)port;
    return ST_OK;
}

/* In a path such as "app:a b" a browser passes these characters on as they are, and we cannot know
 * that an app decodes them. The standards of mailto and tel say that they do. */
static status_t check_opaque_path(const pieces_t *url, problem_t *problem) {
    if (url->path.len && url->path.ptr[0] != '/' && !is_contact_scheme(url->scheme) &&
        has_any(url->path, " \"<>"))
        return problem_set(problem, ST_INVALID_URL,
                           "The app's URL contains a space, a quote or an angle bracket. "
                           "Percent-encode it in the way that the app expects.");
    return ST_OK;
}

/* `rest` is what follows the scheme's colon. */
static status_t read_pieces(arena_t *arena, slice_t scheme, slice_t rest, pieces_t *url,
                            problem_t *problem) {
    *url = (pieces_t){.scheme = scheme, .default_port = default_port(scheme)};
    if (!rest.len)
        return problem_set(problem, ST_INVALID_URL,
                           "Nothing follows the scheme. Write the whole URL.");
    url->path = take_until(&rest, "?#");
    url->query = take_until(&rest, "#");
    url->fragment = rest;

    if (url->default_port) {
        if (slice_has(url->path, '\\'))
            return problem_set(problem, ST_INVALID_URL,
                               "The URL contains a backslash, which browsers read as a slash and "
                               "other programs do not. Write \"/\" or \"%%5C\".");
        /* Browsers take any number of slashes here. We write two: with fewer, a Location header
         * would be read as relative to the short link. */
        while (slice_starts_with(url->path, SLICE("/")))
            url->path = slice_skip(url->path, 1);
    } else if (slice_starts_with(url->path, SLICE("//"))) {
        url->path = slice_skip(url->path, 2);
    } else {
        return check_opaque_path(url, problem);
    }
    url->has_authority = true;
    return read_authority(arena, take_until(&url->path, "/"), url, problem);
}

static void put(output_t *out, slice_t bytes) {
    if (out->len + bytes.len <= sizeof out->bytes)
        slice_copy_to(out->bytes + out->len, bytes);
    out->len += bytes.len;
}

/* Encodes what is unsafe in a header or a page, and only where a browser would encode it too. */
static void put_encoded(output_t *out, slice_t text, bool backtick_too) {
    enum { UNSAFE = 1, BACKTICK = 2 };
    const uint8_t unsafe = backtick_too ? UNSAFE | BACKTICK : UNSAFE;
    static const uint8_t kinds[128] = {[' '] = UNSAFE, ['"'] = UNSAFE,  ['<'] = UNSAFE,
                                       ['>'] = UNSAFE, [0x7f] = UNSAFE, ['`'] = BACKTICK};
    size_t start = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if ((uint8_t)c >= sizeof kinds || (kinds[(uint8_t)c] & unsafe)) {
            char encoded[PERCENT_BYTE_LENGTH];
            percent_write_byte(encoded, c);
            put(out, slice_skip(slice_head(text, i), start));
            put(out, slice_at(encoded, sizeof encoded));
            start = i + 1;
        }
    }
    put(out, slice_skip(text, start));
}

/* Other programs read "0x7f.1" or an encoded name unlike browsers, so those are spelled out. */
static slice_t host_to_write(const pieces_t *url) {
    bool is_clean = !url->default_port || slice_starts_with(url->host, SLICE("[")) ||
                    slice_equal_nocase(url->host, url->canonical_host);
    return is_clean ? url->host : url->canonical_host;
}

static status_t write_pieces(arena_t *arena, const pieces_t *url, output_t *out,
                             problem_t *problem) {
    put(out, text_lower(arena, url->scheme));
    put(out, url->has_authority ? SLICE("://") : SLICE(":"));
    put_encoded(out, host_to_write(url), false);
    put(out, url->port);
    put_encoded(out, url->path, url->has_authority);
    put_encoded(out, url->query, false);
    put_encoded(out, url->fragment, true);
    if (out->len > URL_MAX_BYTES)
        return problem_set(problem, ST_INVALID_URL,
                           "The URL is %zu bytes long once encoded; the limit is %d.", out->len,
                           URL_MAX_BYTES);
    return ST_OK;
}

static status_t normalise(arena_t *arena, slice_t typed, const url_policy_t *policy, output_t *out,
                          problem_t *problem) {
    slice_t text = slice_trim(typed);
    TRY(check_text(text, problem));

    pieces_t url;
    slice_t scheme = scheme_of(text);
    bool is_built_in = is_web_scheme(scheme) || is_contact_scheme(scheme);
    if (!is_built_in && starts_with_site(arena, text))
        TRY(read_pieces(arena, SLICE("https"), text, &url, problem));
    else if (is_built_in ||
             (is_listed(scheme, policy->app_schemes) && url_scheme_can_be_allowed(scheme)))
        TRY(read_pieces(arena, scheme, slice_skip(text, scheme.len + 1), &url, problem));
    else
        return refuse_scheme(scheme, problem);

    if (policy->public_hosts_only && url.default_port && !host_is_public(url.canonical_host))
        return problem_set(problem, ST_INVALID_URL,
                           "The host is on a private network or the visitor's own machine. Only "
                           "requests with an API key may link there.");
    return write_pieces(arena, &url, out, problem);
}

status_t url_normalise(arena_t *arena, slice_t typed, const url_policy_t *policy, slice_t *url,
                       problem_t *problem) {
    output_t out = {0};
    TRY(normalise(arena, typed, policy, &out, problem));
    *url = arena_copy(arena, slice_at(out.bytes, out.len));
    return ST_OK;
}

/* The arena stays empty for a URL with a lower-case host name. */
bool url_is_storable(slice_t url) {
    if (url.len > URL_MAX_BYTES || !text_is_ascii(url))
        return false;
    arena_t arena = {0};
    url_policy_t policy = {.app_schemes = scheme_of(url)};
    output_t out = {0};
    problem_t ignored;
    bool is_storable = normalise(&arena, url, &policy, &out, &ignored) == ST_OK &&
                       slice_equal(url, slice_at(out.bytes, out.len));
    arena_free(&arena);
    return is_storable;
}

static slice_t resolve_dot_segments(arena_t *arena, slice_t path) {
    char *resolved = arena_alloc(arena, path.len + 1);
    size_t len = 0;
    do {
        path = slice_skip(path, 1);
        slice_t segment = take_until(&path, "/");
        slice_t decoded = percent_decode(arena, segment);
        bool is_parent = slice_is(decoded, "..");
        if (is_parent)
            while (len && resolved[--len] != '/')
                continue;
        if (is_parent || slice_is(decoded, ".")) {
            if (path.len)
                continue;
            segment = SLICE("");
        }
        resolved[len++] = '/';
        slice_copy_to(resolved + len, segment);
        len += segment.len;
    } while (path.len);
    return slice_at(resolved, len);
}

bool url_split(arena_t *arena, slice_t url, url_parts_t *parts) {
    pieces_t pieces;
    problem_t ignored;
    slice_t scheme = scheme_of(url);
    if (!is_web_scheme(scheme) ||
        read_pieces(arena, scheme, slice_skip(url, scheme.len + 1), &pieces, &ignored) != ST_OK)
        return false;
    *parts = (url_parts_t){
        .scheme = text_lower(arena, scheme),
        .host = host_without_final_dot(pieces.canonical_host),
        .port = pieces.port_number,
        .path = resolve_dot_segments(arena, pieces.path),
        .query = slice_skip(pieces.query, 1),
        .fragment = slice_skip(pieces.fragment, 1),
    };
    return true;
}

bool url_is_loopback(arena_t *arena, slice_t url) {
    url_parts_t parts;
    struct in_addr address;
    if (!url_split(arena, url, &parts))
        return false;
    if (inet_pton(AF_INET, arena_string(arena, parts.host), &address) == 1)
        return slice_starts_with(parts.host, SLICE("127."));
    return slice_is(parts.host, "localhost") || slice_is(parts.host, "[::1]");
}
