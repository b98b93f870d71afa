#include "suite.h"
#include "support.h"

int main(void) {
    Suite *suite = suite_create("onnx");
    add_file_tests(suite);
    add_refusal_tests(suite);
    add_run_tests(suite);
    add_rows_tests(suite);
    add_precision_tests(suite);
    add_plan_tests(suite);
    add_fusion_tests(suite);
    add_property_tests(suite);
    return run_suite(suite, false);
}
