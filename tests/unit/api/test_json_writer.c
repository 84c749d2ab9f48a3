#include "gateway/formats/json/writer.h"
#include "support/unit.h"

static void add_samples(json_writer_t members) {
    json_writer_add_text(members, "plain", SLICE("https://example.com/?a=b"));
    json_writer_add_text(members, "quoted", SLICE("say \"so\""));
    json_writer_add_text(members, "slanted", SLICE("a\\b"));
    json_writer_add_text(members, "control", SLICE("a\n\x01\x7f"));
    json_writer_add_text(members, "accented", SLICE("caf\xC3\xA9"));
    json_writer_add_text(members, "not_text", SLICE("\xFF"));
    json_writer_add_text(members, "empty", (slice_t){0});
    json_writer_add_optional_text(members, "absent", SLICE(""));
    json_writer_t inner = json_writer_open(members, "inner");
    json_writer_add_text(inner, "brace", SLICE("{"));
    json_writer_add_count(inner, "least", 0);
    json_writer_add_count(inner, "most", INT64_MAX);
    json_writer_close(inner);
    json_writer_close(json_writer_open(members, "bare"));
    json_writer_add(members, "yes", json_true());
    json_writer_add(members, "no", json_false());
    json_writer_add(members, "none", json_array());
    json_writer_add(members, "some", json_pack("[s, i]", "a", -1));
}

static void the_text_is_what_jansson_makes_of_the_tree(void **state) {
    (void)state;
    json_t *tree = json_object();
    add_samples((json_writer_t){.tree = tree});
    buffer_t text = {0}, printed = {0};
    buffer_add_byte(&text, '{');
    add_samples((json_writer_t){.text = &text});
    buffer_add_byte(&text, '}');
    assert_int_equal(json_object_size(tree), 13);
    json_write(&printed, tree);
    assert_slice_equal(buffer_slice(&text), arena_string(unit_arena(), buffer_slice(&printed)));
    buffer_free(&text);
    buffer_free(&printed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_is_what_jansson_makes_of_the_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
