#include "requests.h"

int main(void) {
    Suite *suite = suite_create("cache");
    add_cache_tests(suite);
    add_eager_tests(suite);
    add_bounds_tests(suite);
    add_template_tests(suite);
    add_sweep_tests(suite);
    add_fail_if_tests(suite);
    return run_suite(suite, false);
}
