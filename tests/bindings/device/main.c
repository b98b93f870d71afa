#include "suite.h"

int main(void) {
    Suite *suite = suite_create("device");
    add_warp_tests(suite);
    add_memory_tests(suite);
    return run_suite(suite, false);
}
