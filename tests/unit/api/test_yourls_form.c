#include <stdlib.h>

#include "gateway/api/yourls/form.h"
#include "support/unit.h"

#define MULTIPART "multipart/form-data; boundary=b"
#define PART(name, value)                                                                          \
    "--b\r\nContent-Disposition: form-data; name=\"" name "\"\r\n\r\n" value "\r\n"

static problem_t problem;

static status_t parse(form_t *form, const char *type, slice_t body) {
    return form_add_body(form, unit_arena(), slice_of(type), body, &problem);
}

static void a_body_overrides_the_query(void **state) {
    (void)state;
    form_t form = {0};
    assert_int_equal(form_add_urlencoded(&form, unit_arena(), SLICE("a=1&&b=x+%26&c"), &problem),
                     ST_OK);
    assert_int_equal(parse(&form, NULL, SLICE("%61=2=3")), ST_OK);
    assert_slice_equal(form_get(&form, "a"), "2=3");
    assert_slice_equal(form_get(&form, "b"), "x &");
    assert_slice_equal(form_get(&form, "d"), "");
}

static void parts_are_kept_byte_for_byte(void **state) {
    (void)state;
    form_t form = {0};
    slice_t body = SLICE(PART("url", "a+%20--b\r\n\r\nc") PART("title", "") "--b--");
    assert_int_equal(parse(&form, MULTIPART, body), ST_OK);
    assert_int_equal(form.count, 2);
    assert_slice_equal(form_get(&form, "url"), "a+%20--b\r\n\r\nc");
}

static void headers_may_be_spelled_in_other_ways(void **state) {
    (void)state;
    form_t form = {0};
    slice_t body = SLICE("preamble\r\n--x;y \r\nContent-Type: text/plain\r\n"
                         "content-disposition: form-data; filename=\"; name=no\"; NAME=url\r\n\r\n"
                         "value\r\n--x;y--\r\nepilogue");
    assert_int_equal(parse(&form, "Multipart/Form-Data;charset=utf-8; boundary=\"x;y\"", body),
                     ST_OK);
    assert_slice_equal(form_get(&form, "url"), "value");
}

static void a_body_that_is_cut_anywhere_is_refused(void **state) {
    (void)state;
    slice_t body = SLICE(PART("url", "https://example.com/") PART("title", "t") "--b--");
    for (size_t len = 1; len < body.len; len++) {
        char *exact = memory_new(len); /* so that a sanitizer sees a read past the end */
        memcpy(exact, body.ptr, len);
        assert_int_equal(parse(&(form_t){0}, MULTIPART, slice_at(exact, len)), ST_BAD_REQUEST);
        free(exact);
    }
}

static void a_refused_form_names_its_cause(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"multipart/form-data", PART("a", "1") "--b--", "needs a boundary"},
        {MULTIPART, "a=1", "does not appear"},
        {MULTIPART, "--b\r\nContent-Type: text/plain\r\n\r\n1\r\n--b--", "no name"},
        {MULTIPART, "--b\r\n1\r\n--b--", "no empty line"},
        {MULTIPART, PART("a", "\xff") "--b--", "UTF-8"},
        {"", "a=%ff", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(parse(&(form_t){0}, rows[i][0], slice_of(rows[i][1])), ST_BAD_REQUEST);
        assert_non_null(strstr(problem.detail, rows[i][2]));
    }
}

static void the_number_of_fields_has_a_bound(void **state) {
    (void)state;
    form_t form = {0};
    for (size_t i = 0; i < FORM_MAX_FIELDS; i++)
        assert_int_equal(parse(&form, "", SLICE("a=1")), ST_OK);
    assert_int_equal(parse(&form, "", SLICE("a=1")), ST_BAD_REQUEST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_overrides_the_query),
        cmocka_unit_test(parts_are_kept_byte_for_byte),
        cmocka_unit_test(headers_may_be_spelled_in_other_ways),
        cmocka_unit_test(a_body_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(a_refused_form_names_its_cause),
        cmocka_unit_test(the_number_of_fields_has_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
