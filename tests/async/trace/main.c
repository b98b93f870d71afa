#include "support.h"

void add_trace_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("trace");
    add_trace_tests(suite);
    return run_suite(suite, false);
}
