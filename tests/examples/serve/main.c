#include "client.h"

int main(void) {
    Suite *suite = suite_create("serve");
    TCase *tests = add_common_case(suite);
    add_protocol_tests(tests);
    add_http_tests(tests);
    add_compression_tests(tests);
    add_framing_tests(tests);
    add_lifecycle_tests(suite);
    add_overload_tests(suite);
    return run_suite(suite, true);
}
