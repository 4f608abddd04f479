/* The list of servers that libzookeeper is given. */
#include "test.h"

#include "recipes/src/hosts.h"

static void assert_made_odd(const char *hosts, const char *expected) {
    char *list = zkrec__hosts_made_odd(hosts);
    assert_string_equal(list, expected);
    free(list);
}

TEST(odd_list_is_left_alone) {
    assert_made_odd("127.0.0.1:1", "127.0.0.1:1");
    assert_made_odd("127.0.0.1:1,127.0.0.2:2,127.0.0.3:3", "127.0.0.1:1,127.0.0.2:2,127.0.0.3:3");
}

TEST(even_list_names_one_address_twice) {
    assert_made_odd("127.0.0.1:1, 127.0.0.2:2", "127.0.0.1:1, 127.0.0.2:2,127.0.0.2:2");
}

TEST(every_host_needs_a_name_and_a_decimal_port) {
    const char *good[] = {"a:1", "a:65535, b:2181", "::1:2181"};
    const char *bad[] = {"",        "a",       "a:",   ":1",   " :1",   "a:0",
                         "a:02181", "a:65536", "a:1x", "a:1,", "a,b:1", "[::1]:2181"};
    for (size_t i = 0; i < COUNT(good); i++) assert_true(zkrec__hosts_are_valid(good[i]));
    for (size_t i = 0; i < COUNT(bad); i++) assert_false(zkrec__hosts_are_valid(bad[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_list_is_left_alone),
        cmocka_unit_test(even_list_names_one_address_twice),
        cmocka_unit_test(every_host_needs_a_name_and_a_decimal_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
