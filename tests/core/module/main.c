#include "shared.h"

int main(void) {
    Suite *suite = suite_create("modules");
    add_format_tests(suite);
    add_link_tests(suite);
    add_loadable_tests(suite);
    add_nvcc_tests(suite);
    add_triton_tests(suite);
    return run_suite(suite, false);
}
