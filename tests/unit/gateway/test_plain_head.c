#include <stdlib.h>

#include "gateway/http/plain_head.h"
#include "support/unit.h"

#define LINE "GET /abc?x=1?y HTTP/1.1\r\n"
#define HEAD LINE "Host: sho.rt\r\nuser-agent:  A browser: of ~some~ length \r\nEmpty:\r\n\r\n"

static request_t request;

/* From a copy of the exact size, so that the sanitizer sees any look beyond it. */
static bool is_plain(slice_t bytes) {
    char *copy = memory_resize(NULL, bytes.len ? bytes.len : 1);
    slice_copy_to(copy, bytes);
    bool plain = plain_head_read(slice_at(copy, bytes.len), &request);
    free(copy);
    return plain;
}

static void the_parts_are_found(void **state) {
    (void)state;
    assert_true(plain_head_read(SLICE(HEAD), &request));
    assert_slice_equal(request.method, "GET");
    assert_slice_equal(request.path, "/abc");
    assert_slice_equal(request.query, "x=1?y");
    assert_int_equal(request.header_count, 3);
    assert_slice_equal(request_header(&request, "User-Agent"), "A browser: of ~some~ length");
    assert_non_null(request_header(&request, "Empty").ptr);
    assert_int_equal(request_header(&request, "Empty").len, 0);
}

static void only_a_whole_head_is_plain(void **state) {
    (void)state;
    for (size_t len = 0; len < strlen(HEAD); len++)
        assert_false(is_plain(slice_at(HEAD, len)));
    assert_true(is_plain(SLICE(HEAD)));
    assert_false(is_plain(SLICE(HEAD "G")));
}

static void a_post_may_have_any_bytes_after_its_head(void **state) {
    (void)state;
    assert_true(plain_head_read(SLICE("POST /a HTTP/1.1\r\nA: b\r\n\r\n\xff\r\n"), &request));
    assert_slice_equal(request.held_body, "\xff\r\n");
    assert_true(plain_head_read(SLICE(HEAD), &request));
    assert_int_equal(request.held_body.len, 0);
}

static void no_unprintable_byte_passes_anywhere(void **state) {
    (void)state;
    for (size_t at = 0; at < strlen(HEAD); at++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            char head[] = HEAD;
            if ((byte >= ' ' && byte <= '~') || head[at] == (char)byte)
                continue;
            head[at] = (char)byte;
            assert_false(is_plain(slice_at(head, sizeof head - 1)));
        }
    }
}

static void other_forms_are_left_alone(void **state) {
    (void)state;
    static const char *const heads[] = {"PUT /a HTTP/1.1\r\n\r\n",
                                        "get /a HTTP/1.1\r\n\r\n",
                                        "GET /a HTTP/1.0\r\n\r\n",
                                        "GET  /a HTTP/1.1\r\n\r\n",
                                        "GET /a b HTTP/1.1\r\n\r\n",
                                        "GET /a HTTP/1.1 \r\n\r\n",
                                        "GET http://a/b HTTP/1.1\r\n\r\n",
                                        "GET ?a HTTP/1.1\r\n\r\n",
                                        "\r\n" LINE "\r\n",
                                        LINE "Content-Length : 5\r\n\r\n",
                                        LINE "A: b\r\n Content-Length: 5\r\n\r\n",
                                        LINE ": b\r\n\r\n",
                                        LINE "A\r\n\r\n",
                                        LINE "A: b\n\n"};
    for (size_t i = 0; i < COUNT_OF(heads); i++)
        assert_false(is_plain(slice_of(heads[i])));
}

static void headers_are_limited(void **state) {
    (void)state;
    slice_t lines = SLICE(LINE);
    for (size_t count = 0; count < REQUEST_MAX_HEADERS + 2; count++) {
        assert_int_equal(is_plain(arena_printf(unit_arena(), "%.*s\r\n", SLICE_ARG(lines))),
                         count < REQUEST_MAX_HEADERS);
        lines = arena_printf(unit_arena(), "%.*sA: b\r\n", SLICE_ARG(lines));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_are_found),
        cmocka_unit_test(only_a_whole_head_is_plain),
        cmocka_unit_test(a_post_may_have_any_bytes_after_its_head),
        cmocka_unit_test(no_unprintable_byte_passes_anywhere),
        cmocka_unit_test(other_forms_are_left_alone),
        cmocka_unit_test(headers_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
