#include "support.h"

void add_order_tests(Suite *suite);
void add_future_tests(Suite *suite);
void add_cancel_tests(Suite *suite);
void add_runtime_tests(Suite *suite);
void add_thread_tests(Suite *suite);
void add_testing_hook_tests(Suite *suite);
void add_extension_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("async running");
    add_order_tests(suite);
    add_future_tests(suite);
    add_cancel_tests(suite);
    add_runtime_tests(suite);
    add_thread_tests(suite);
    add_testing_hook_tests(suite);
    add_extension_tests(suite);
    return run_suite(suite, false);
}
