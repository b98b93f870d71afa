#include "support.h"

void add_fault_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("async faults");
    add_fault_tests(suite);
    return run_suite(suite, true);
}
