#include "gateway/http/head.h"

#include "gateway/http/printable.h"
#include "gateway/http/reply.h"
#include "proto/base/memory.h"

#define METHODS "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS"

enum { DELETE_CHARACTER = 0x7F, HOST_MAX_BYTES = 260 };

static status_t malformed(request_t *request, const char *why) {
    return problem_set(&request->problem, ST_BAD_REQUEST, "%s", why);
}

static bool is_beyond_ascii(char c) {
    return (uint8_t)c > DELETE_CHARACTER;
}

/* The line's ptr is NULL while its end has not arrived. */
static status_t cut_line(request_t *request, slice_t *rest, slice_t *line) {
    size_t len = printable_prefix(*rest);
    while (len < rest->len && (rest->ptr[len] == '\t' || is_beyond_ascii(rest->ptr[len])))
        len += 1 + printable_prefix(slice_skip(*rest, len + 1));
    slice_t end = slice_head(slice_skip(*rest, len), 2);
    if ((end.len > 0 && end.ptr[0] != '\r') || (end.len > 1 && end.ptr[1] != '\n'))
        return malformed(request, "the request is not HTTP/1.1: its lines must end with CRLF, and "
                                  "have no other control character");
    *line = end.len == 2 ? slice_at(rest->ptr, len) : (slice_t){0};
    *rest = slice_skip(*rest, len + 2);
    return ST_OK;
}

/* How many of the first bytes are of those that a method or a header's name may have. */
static size_t token_prefix(slice_t text) {
    /* A byte for each of ASCII, 32 in a row. A test of several ranges would be mispredicted. */
    static const char allowed[UINT8_MAX + 1] = "................................"
                                               ".+.+++++..++.++.++++++++++......"
                                               ".++++++++++++++++++++++++++...++"
                                               "+++++++++++++++++++++++++++.+.+.";
    size_t len = 0;
    while (len < text.len && allowed[(uint8_t)text.ptr[len]] == '+')
        len++;
    return len;
}

static bool list_has(slice_t list, slice_t item, bool (*are_equal)(slice_t, slice_t)) {
    while (list.len)
        if (are_equal(slice_trim(slice_cut(&list, ',')), item))
            return true;
    return false;
}

/* Some clients send UTF-8 as it is, which means the same as its percent-encoding. */
static slice_t encode_beyond_ascii(arena_t *arena, slice_t target) {
    size_t wide = 0;
    for (size_t i = slice_ascii_words(target); i < target.len; i++)
        wide += is_beyond_ascii(target.ptr[i]);
    if (!wide)
        return target;
    char *encoded = arena_alloc(arena, target.len + 2 * wide), *end = encoded;
    for (size_t i = 0; i < target.len; i++) {
        uint8_t byte = (uint8_t)target.ptr[i];
        char escape[] = {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 0xF]};
        end =
            slice_copy_to(end, byte > DELETE_CHARACTER ? slice_at(escape, 3) : slice_at(&byte, 1));
    }
    return slice_at(encoded, (size_t)(end - encoded));
}

/* A whole URL names the host itself, and the Host header then does not count. */
static bool cut_authority(slice_t *target, slice_t *authority) {
    slice_t rest = *target, scheme = slice_cut(&rest, ':');
    if (!(slice_equal_nocase(scheme, SLICE("http")) ||
          slice_equal_nocase(scheme, SLICE("https"))) ||
        !slice_starts_with(rest, SLICE("//")))
        return false;
    rest = slice_skip(rest, 2);
    size_t len = 0;
    while (len < rest.len && rest.ptr[len] != '/' && rest.ptr[len] != '?')
        len++;
    *authority = slice_head(rest, len);
    *target = slice_skip(rest, len);
    return len > 0;
}

static status_t read_request_line(request_t *request, slice_t line, size_t *growth) {
    request->method = slice_cut(&line, ' ');
    slice_t target = slice_cut(&line, ' ');
    request->is_head = slice_is(request->method, "HEAD");
    request->is_http_1_1 = slice_is(line, "HTTP/1.1");
    if (!request->method.len || token_prefix(request->method) < request->method.len ||
        slice_has(target, '\t') || !(request->is_http_1_1 || slice_is(line, "HTTP/1.0")))
        return malformed(request, "the first line must be a method, a target without spaces, and "
                                  "HTTP/1.1 or HTTP/1.0");
    if (!list_has(SLICE(METHODS), request->method, slice_equal)) {
        reply_header(request, "Allow", SLICE(METHODS));
        return problem_set(&request->problem, ST_METHOD, "this server takes " METHODS);
    }
    if (!slice_starts_with(target, SLICE("/")) && !cut_authority(&target, &request->host))
        return malformed(request, "the target must be a path, or an http or https URL");
    request->query = encode_beyond_ascii(&request->arena, target);
    *growth = request->query.len - target.len;
    request->path = slice_cut(&request->query, '?');
    if (!request->path.len)
        request->path = SLICE("/");
    return ST_OK;
}

static status_t read_header(request_t *request, slice_t line) {
    slice_t name = slice_head(line, token_prefix(line));
    if (!name.len || name.len == line.len || line.ptr[name.len] != ':')
        return malformed(request, "each header must be on one line, with a name and then a colon");
    if (request->header_count == REQUEST_MAX_HEADERS)
        return problem_set(&request->problem, ST_BAD_REQUEST, "too many headers; send at most %d",
                           REQUEST_MAX_HEADERS);
    request->headers[request->header_count++] =
        (header_t){name, slice_trim(slice_skip(line, name.len + 1))};
    return ST_OK;
}

static bool is_host(slice_t host) {
    for (size_t i = 0; i < host.len; i++) {
        char c = host.ptr[i];
        if (!ascii_is_letter(c) && !ascii_is_digit(c) && !slice_has(SLICE(".-_:[]"), c))
            return false;
    }
    return host.len <= HOST_MAX_BYTES;
}

static status_t read_framing(request_t *request, const header_t *header, size_t *framings) {
    uint64_t length;
    if (slice_equal_nocase(header->name, SLICE("Content-Length"))) {
        if (!slice_to_u64(header->value, &length) || length > INT64_MAX)
            return malformed(request, "Content-Length must be a decimal number");
        request->body_length = (int64_t)length;
    } else if (slice_equal_nocase(header->name, SLICE("Transfer-Encoding"))) {
        if (!slice_equal_nocase(header->value, SLICE("chunked")) || !request->is_http_1_1)
            return malformed(request,
                             "the only Transfer-Encoding understood is chunked, in HTTP/1.1");
        request->body_length = BODY_IS_CHUNKED;
    } else {
        return ST_OK;
    }
    return ++*framings == 1
               ? ST_OK
               : malformed(request,
                           "send one Content-Length or one Transfer-Encoding, not several");
}

static status_t interpret_headers(request_t *request) {
    size_t hosts = 0, framings = 0;
    bool keeps_alive = request->is_http_1_1, is_valid_host = is_host(request->host);
    for (header_t *header = request->headers; header < request->headers + request->header_count;
         header++) {
        TRY(read_framing(request, header, &framings));
        if (slice_equal_nocase(header->name, SLICE("Host"))) {
            hosts++;
            is_valid_host &= is_host(header->value);
            request->host = header->value = request->host.len ? request->host : header->value;
        } else if (slice_equal_nocase(header->name, SLICE("Expect"))) {
            request->expects_continue =
                request->is_http_1_1 && slice_equal_nocase(header->value, SLICE("100-continue"));
        } else if (slice_equal_nocase(header->name, SLICE("Connection"))) {
            keeps_alive |= list_has(header->value, SLICE("keep-alive"), slice_equal_nocase);
            request->must_close |= list_has(header->value, SLICE("close"), slice_equal_nocase);
        }
    }
    request->must_close |= !keeps_alive;
    if (hosts > 1 || (hosts == 0 && request->is_http_1_1) || !is_valid_host)
        return malformed(request,
                         "send exactly one Host header, with a host name or address in it");
    return ST_OK;
}

status_t head_parse(slice_t bytes, request_t *request, size_t *len) {
    slice_t head = slice_head(bytes, HEAD_MAX_BYTES), rest = head, line;
    size_t growth = 0;
    *len = 0;
    /* Some clients send an empty line after a body. */
    do
        TRY(cut_line(request, &rest, &line));
    while (line.ptr && !line.len);
    if (line.ptr)
        TRY(read_request_line(request, line, &growth));
    while (line.len) {
        TRY(cut_line(request, &rest, &line));
        if (line.len)
            TRY(read_header(request, line));
    }
    if (line.ptr ? head.len - rest.len + growth > HEAD_MAX_BYTES : head.len == HEAD_MAX_BYTES)
        return problem_set(&request->problem, ST_BAD_REQUEST,
                           "the request line and the headers may have at most %d KiB",
                           HEAD_MAX_BYTES / 1024);
    if (!line.ptr)
        return ST_OK;
    *len = head.len - rest.len;
    return interpret_headers(request);
}
