#include "support.h"

void add_context_tests(Suite *suite);
void add_capture_tests(Suite *suite);
void add_lesser_device_tests(Suite *suite);
void add_pool_tests(Suite *suite);
void add_buffer_tests(Suite *suite);
void add_stream_tests(Suite *suite);
void add_launch_tests(Suite *suite);
void add_module_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("core");
    add_context_tests(suite);
    add_capture_tests(suite);
    add_lesser_device_tests(suite);
    add_pool_tests(suite);
    add_buffer_tests(suite);
    add_stream_tests(suite);
    add_launch_tests(suite);
    add_module_tests(suite);
    return run_suite(suite, false);
}
