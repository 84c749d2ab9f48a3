#include "gateway/api/json_writer.h"
#include "support/unit.h"

static void add_samples(members_t members) {
    members_add_text(members, "plain", SLICE("https://example.com/?a=b"));
    members_add_text(members, "quoted", SLICE("say \"so\""));
    members_add_text(members, "slanted", SLICE("a\\b"));
    members_add_text(members, "control", SLICE("a\n\x01\x7f"));
    members_add_text(members, "accented", SLICE("caf\xC3\xA9"));
    members_add_text(members, "not_text", SLICE("\xFF"));
    members_add_text(members, "empty", (slice_t){0});
    members_add_optional_text(members, "absent", SLICE(""));
    members_t inner = members_open(members, "inner");
    members_add_text(inner, "brace", SLICE("{"));
    members_add_count(inner, "least", 0);
    members_add_count(inner, "most", INT64_MAX);
    members_close(inner);
    members_close(members_open(members, "bare"));
    members_add(members, "yes", json_true());
    members_add(members, "no", json_false());
    members_add(members, "none", json_array());
    members_add(members, "some", json_pack("[s, i]", "a", -1));
}

static void the_text_is_what_jansson_makes_of_the_tree(void **state) {
    (void)state;
    json_t *tree = json_object();
    add_samples((members_t){.tree = tree});
    buffer_t text = {0}, printed = {0};
    buffer_add_byte(&text, '{');
    add_samples((members_t){.text = &text});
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
