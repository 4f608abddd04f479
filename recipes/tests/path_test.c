/* Paths as text. The tables are what Curator's ZKPaths answers. */
#include "test.h"

static void assert_result(zkrec_status status, char **result, const char *expected) {
    assert_status(status, ZKREC_OK);
    assert_string_equal(*result, expected);
    free(*result);
}

TEST(join_trims_one_slash_from_each_end_of_a_part) {
    const char *rows[][3] = {
        {NULL, NULL, "/"},      {"", "", "/"},          {"/", "/", "/"},         {NULL, "c", "/c"},
        {"", "/c", "/c"},       {"p", NULL, "/p"},      {"/p/", "", "/p"},       {"/p", "/", "/p"},
        {"p", "c", "/p/c"},     {"/p/", "/c/", "/p/c"}, {"/p", "c/d", "/p/c/d"}, {"/p//", "c", "/p//c"},
        {"/p", "//c", "/p//c"}, {"/p", "c//", "/p/c/"}, {"/p", "//", "/p/"},     {"//", "c", "//c"},
        {"/p", "..", "/p/.."},
    };
    char *path;
    for (size_t i = 0; i < COUNT(rows); i++)
        assert_result(zkrec_path_join(rows[i][0], rows[i][1], &path), &path, rows[i][2]);
}

TEST(path_is_its_parent_and_its_node) {
    const char *rows[][3] = {
        {"/", "/", ""}, {"/a", "/", "a"}, {"/a/b/c", "/a/b", "c"}, {"/a/...", "/a", "..."}, {"/.a", "/", ".a"}};
    char *parent;
    for (size_t i = 0; i < COUNT(rows); i++) {
        assert_result(zkrec_path_parent(rows[i][0], &parent), &parent, rows[i][1]);
        assert_string_equal(zkrec_path_node(rows[i][0]), rows[i][2]);
    }
}

TEST(split_gives_the_parts_in_order) {
    zkrec_strings parts;
    assert_status(zkrec_path_split("/a/b/c", &parts), ZKREC_OK);
    assert_int_equal(parts.count, 3);
    assert_string_equal(parts.items[0], "a");
    assert_string_equal(parts.items[2], "c");
    zkrec_strings_free(&parts);
    assert_status(zkrec_path_split("/", &parts), ZKREC_OK);
    assert_int_equal(parts.count, 0);
    zkrec_strings_free(&parts);
}

TEST(namespace_goes_in_front) {
    char *path;
    assert_result(zkrec_path_in_namespace("ns", "/a", &path), &path, "/ns/a");
    assert_result(zkrec_path_in_namespace("ns", "/", &path), &path, "/ns");
    assert_result(zkrec_path_in_namespace(NULL, "/a", &path), &path, "/a");
    assert_status(zkrec_path_in_namespace("..", "/a", &path), ZKREC_BAD_PATH);
}

TEST(malformed_path_is_refused_by_every_helper) {
    const char *paths[] = {NULL, "", "a", "/a/", "//", "/a//b", "/a/.", "/a/../b"};
    char *result;
    zkrec_strings parts;
    for (size_t i = 0; i < COUNT(paths); i++) {
        assert_status(zkrec_path_validate(paths[i]), ZKREC_BAD_PATH);
        assert_status(zkrec_path_parent(paths[i], &result), ZKREC_BAD_PATH);
        assert_status(zkrec_path_in_namespace("ns", paths[i], &result), ZKREC_BAD_PATH);
        assert_status(zkrec_path_split(paths[i], &parts), ZKREC_BAD_PATH);
        assert_null(zkrec_path_node(paths[i]));
    }
}

TEST(characters_are_judged_as_the_server_judges_them) {
    const char *allowed[] = {"/ ~", "/\u00A0", "/\u07FF", "/\u0800", "/\uD7FF", "/\uF900", "/\uFFEF"};
    const char *forbidden[] = {"/\x1F", "/\x7F", "/\xC2\x9F", "/\uE000", "/\uF8FF", "/\uFFF0", "/\U0001F600"};
    const char *not_utf8[] = {"/\x80\x80", "/\xC3", "/\xE2\x82", "/\xC0\xAF", "/\xE0\x83\xA9", "/\xED\xA0\x80"};
    for (size_t i = 0; i < COUNT(allowed); i++) assert_status(zkrec_path_validate(allowed[i]), ZKREC_OK);
    for (size_t i = 0; i < COUNT(forbidden); i++) assert_status(zkrec_path_validate(forbidden[i]), ZKREC_BAD_PATH);
    for (size_t i = 0; i < COUNT(not_utf8); i++) assert_status(zkrec_path_validate(not_utf8[i]), ZKREC_BAD_PATH);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(join_trims_one_slash_from_each_end_of_a_part),
        cmocka_unit_test(path_is_its_parent_and_its_node),
        cmocka_unit_test(split_gives_the_parts_in_order),
        cmocka_unit_test(namespace_goes_in_front),
        cmocka_unit_test(malformed_path_is_refused_by_every_helper),
        cmocka_unit_test(characters_are_judged_as_the_server_judges_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
