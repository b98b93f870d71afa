#include "foreign_graphs.h"

int main(void) {
    Suite *suite = suite_create("import");
    add_replay_tests(suite);
    add_shape_tests(suite);
    add_nesting_tests(suite);
    add_refusal_tests(suite);
    add_sweep_tests(suite);
    add_gpu_tests(suite);
    return run_suite(suite, false);
}
