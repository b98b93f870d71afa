/* With WEIR_ASSERTIONS, a broken invariant stops the program, in a header and in the library alike. */
#include "async/runtime/extension.h"
#include "support.h"

#include <signal.h>

START_TEST(a_link_cannot_join_two_lists) {
    weir__link first, second, link;
    weir__list_init(&first);
    weir__list_init(&second);
    weir__list_init(&link);
    weir__list_append(&first, &link);
    weir__list_append(&second, &link);
}
END_TEST

START_TEST(a_runtime_cannot_have_two_hooks) {
    weir__plan_hook hook = {0};
    weir__runtime_set_plan_hook(rt, &hook);
    weir__runtime_set_plan_hook(rt, &hook);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("assertions");
    TCase *tests = add_case(suite, "aborts");
    tcase_add_test_raise_signal(tests, a_link_cannot_join_two_lists, SIGABRT);
    tcase_add_test_raise_signal(tests, a_runtime_cannot_have_two_hooks, SIGABRT);
    return run_suite(suite, true);
}
