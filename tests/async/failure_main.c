#include "support.h"

void add_lifetime_tests(Suite *suite);
void add_stall_tests(Suite *suite);
void add_temp_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("async failure cases");
    add_lifetime_tests(suite);
    add_stall_tests(suite);
    add_temp_tests(suite);
    return run_suite(suite, false);
}
