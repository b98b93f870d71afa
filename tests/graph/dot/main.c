#include "support.h"

void add_dot_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("dot");
    add_dot_tests(suite);
    return run_suite(suite, false);
}
