#include "proto/model/url/query.h"
#include "support/table_rows.h"

typedef struct {
    const char *destination;
    const char *query;
    const char *expected;
} forward_row_t;

static void expect_rows(const forward_row_t *rows, size_t count) {
    for (const forward_row_t *row = rows; row < rows + count; row++)
        assert_slice_equal(
            query_forward(unit_arena(), slice_of(row->destination), slice_of(row->query)),
            row->expected);
}

static void parameters_go_before_the_fragment(void **state) {
    (void)state;
    const forward_row_t rows[] = {
        {"https://example.com/p?id=1#sec", "src=m&id=2", "https://example.com/p?id=1&src=m#sec"},
        {"https://example.com", "a=1", "https://example.com?a=1"},
        {"https://example.com/?", "a=1", "https://example.com/?a=1"},
        {"https://example.com/?b&", "a=1", "https://example.com/?b&a=1"},
        {"https://example.com/?b=?", "a=1", "https://example.com/?b=?&a=1"},
        {"https://example.com/#", "a=1", "https://example.com/?a=1#"},
        {"https://example.com/#/view?a=0", "a=1", "https://example.com/?a=1#/view?a=0"},
        {"myapp://open/item?id=1", "id=2&a=1", "myapp://open/item?id=1&a=1"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

static void parameters_stay_as_they_were_sent(void **state) {
    (void)state;
    const forward_row_t rows[] = {
        {"http://a.test/?z=1", "q=red+fox&t=a%2bb&p=50%",
         "http://a.test/?z=1&q=red+fox&t=a%2bb&p=50%"},
        {"http://a.test/?z", "i[]=1&i[]=2&c=a|b&f&e=", "http://a.test/?z&i[]=1&i[]=2&c=a|b&f&e="},
        {"http://a.test/", "a.b=1&u=http://b.test/?x=y",
         "http://a.test/?a.b=1&u=http://b.test/?x=y"},
        {"http://a.test/", "&&a=1&&b=2&", "http://a.test/?a=1&b=2"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

static void the_owner_wins_however_a_name_is_spelled(void **state) {
    (void)state;
    const forward_row_t rows[] = {
        {"http://a.test/?id=1", "%69d=2&id&id=3&ID=4&idx=5", "http://a.test/?id=1&ID=4&idx=5"},
        {"http://a.test/?a%20b=1&flag", "a+b=2&flag=1", "http://a.test/?a%20b=1&flag"},
        {"http://a.test/?f[x]=1&%C3%A9=1", "f%5Bx%5D=2&é=2", "http://a.test/?f[x]=1&%C3%A9=1"},
        {"http://a.test/?a&b&c&d&e&f", "g&f=1&a=1&g", "http://a.test/?a&b&c&d&e&f&g&g"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

static void no_byte_can_leave_the_query(void **state) {
    (void)state;
    assert_slice_equal(
        query_forward(unit_arena(), SLICE("http://a.test/#f"), SLICE("a=\r\nX: \"<é>\"#\0\x7f")),
        "http://a.test/?a=%0D%0AX:%20%22%3C%C3%A9%3E%22%23%00%7F#f");
}

static void mail_and_phone_links_take_nothing(void **state) {
    (void)state;
    const forward_row_t rows[] = {
        {"mailto:a@example.com?body=x", "bcc=b@example.com", "mailto:a@example.com?body=x"},
        {"tel:+15555550100", "a=1", "tel:+15555550100"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

static void nothing_to_add_gives_the_destination_itself(void **state) {
    (void)state;
    slice_t destination = SLICE("http://a.test/?id=1");
    assert_ptr_equal(query_forward(unit_arena(), destination, (slice_t){0}).ptr, destination.ptr);
    assert_ptr_equal(query_forward(unit_arena(), destination, SLICE("&id=2")).ptr, destination.ptr);
}

static void a_long_query_is_not_cut_short(void **state) {
    (void)state;
    slice_t url = query_forward(unit_arena(), SLICE("http://a.test/?z"), repeated("", "<&", 8000));
    assert_true(slice_equal(url, repeated("http://a.test/?z", "&%3C", 8000)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_go_before_the_fragment),
        cmocka_unit_test(parameters_stay_as_they_were_sent),
        cmocka_unit_test(the_owner_wins_however_a_name_is_spelled),
        cmocka_unit_test(no_byte_can_leave_the_query),
        cmocka_unit_test(mail_and_phone_links_take_nothing),
        cmocka_unit_test(nothing_to_add_gives_the_destination_itself),
        cmocka_unit_test(a_long_query_is_not_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
