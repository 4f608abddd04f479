/* The order of a recipe's nodes. */
#include "test.h"

#include "recipes/src/queue.h"

static zkrec_status place_of(const char *name, char **names, size_t count, size_t *place) {
    zkrec_strings queue = {names, count};
    assert_status(zkrec__queue_sort(&queue, "lock-"), ZKREC_OK);
    return zkrec__queue_place(&queue, "lock-", name, place);
}

TEST(order_is_by_what_follows_the_last_marker) {
    char *names[] = {"a-lock-0000000002", "lock-9-lock-0000000001", "z-lock-0000000000"};
    size_t place;
    assert_status(place_of("lock-9-lock-0000000001", names, COUNT(names), &place), ZKREC_OK);
    assert_int_equal(place, 1);
    assert_string_equal(names[0], "z-lock-0000000000");
}

TEST(stray_child_sorts_by_its_whole_name) {
    char *names[] = {"aaa", "x-lock-0000000005", "0"};
    size_t place;
    assert_status(place_of("x-lock-0000000005", names, COUNT(names), &place), ZKREC_OK);
    assert_int_equal(place, 1);
    assert_string_equal(names[0], "0");
}

TEST(missing_node_has_no_place) {
    char *names[] = {"a-lock-0000000000"};
    size_t place;
    assert_status(place_of("b-lock-0000000000", names, COUNT(names), &place), ZKREC_NO_NODE);
}

TEST(negative_number_is_never_first) {
    char *names[] = {"a-lock-2147483647", "b-lock--2147483648"};
    size_t place;
    assert_status(place_of("b-lock--2147483648", names, COUNT(names), &place), ZKREC_SEQUENCE_EXHAUSTED);
}

TEST(last_number_is_good_only_once) {
    char *names[] = {"a-lock-2147483647", "b-lock-2147483647"};
    size_t place;
    assert_status(place_of("a-lock-2147483647", names, 1, &place), ZKREC_OK);
    assert_status(place_of("a-lock-2147483647", names, 2, &place), ZKREC_SEQUENCE_EXHAUSTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_by_what_follows_the_last_marker),
        cmocka_unit_test(stray_child_sorts_by_its_whole_name),
        cmocka_unit_test(missing_node_has_no_place),
        cmocka_unit_test(negative_number_is_never_first),
        cmocka_unit_test(last_number_is_good_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
