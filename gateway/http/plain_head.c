#include "gateway/http/plain_head.h"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

static bool is_printable(char c) {
    return c >= ' ' && c <= '~';
}

static bool are_eight_printable(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !(((word - EACH_BYTE(' ')) | (word + EACH_BYTE(1))) & EACH_BYTE(0x80));
}

/* False unless printable bytes and a CRLF come next. */
static bool cut_line(slice_t *rest, slice_t *line) {
    size_t len = 0;
    while (len + sizeof(uint64_t) <= rest->len && are_eight_printable(rest->ptr + len))
        len += sizeof(uint64_t);
    while (len < rest->len && is_printable(rest->ptr[len]))
        len++;
    if (len + 2 > rest->len || rest->ptr[len] != '\r' || rest->ptr[len + 1] != '\n')
        return false;
    *line = slice_at(rest->ptr, len);
    *rest = slice_skip(*rest, len + 2);
    return true;
}

static bool read_request_line(slice_t line, request_t *request) {
    request->method = slice_cut(&line, ' ');
    request->query = slice_cut(&line, ' ');
    request->path = slice_cut(&request->query, '?');
    request->is_http_1_1 = true;
    return (slice_is(request->method, "GET") || slice_is(request->method, "HEAD") ||
            slice_is(request->method, "POST")) &&
           slice_starts_with(request->path, SLICE("/")) && slice_is(line, "HTTP/1.1");
}

static bool read_header(slice_t line, header_t *header) {
    const char *colon = memchr(line.ptr, ':', line.len);
    if (!colon)
        return false;
    header->name = slice_at(line.ptr, (size_t)(colon - line.ptr));
    header->value = slice_trim(slice_skip(line, header->name.len + 1));
    return header->name.len && !slice_has(header->name, ' ');
}

bool plain_head_read(slice_t bytes, request_t *request) {
    slice_t line;
    if (!cut_line(&bytes, &line) || !read_request_line(line, request))
        return false;
    for (size_t count = 0; count < REQUEST_MAX_HEADERS && cut_line(&bytes, &line); count++) {
        request->header_count = count;
        request->held_body = bytes;
        if (!line.len)
            return !bytes.len || slice_is(request->method, "POST");
        if (!read_header(line, &request->headers[count]))
            return false;
    }
    return false;
}
