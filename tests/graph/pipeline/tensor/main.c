#include "files.h"

int main(void) {
    Suite *suite = suite_create("tensors");
    add_half_tests(suite);
    add_header_tests(suite);
    add_read_tests(suite);
    add_writer_tests(suite);
    add_sweep_tests(suite);
    return run_suite(suite, false);
}
