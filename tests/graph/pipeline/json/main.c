#include "files.h"

int main(void) {
    Suite *suite = suite_create("pipeline");
    add_running_tests(suite);
    add_weight_tests(suite);
    add_dimension_tests(suite);
    add_layer_tests(suite);
    add_network_tests(suite);
    add_mistake_tests(suite);
    add_sweep_tests(suite);
    return run_suite(suite, false);
}
