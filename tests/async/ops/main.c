#include "support.h"

void add_op_tests(Suite *suite);
void add_slot_tests(Suite *suite);
void add_copy_tests(Suite *suite);
void add_host_op_tests(Suite *suite);
void add_event_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("async ops");
    add_op_tests(suite);
    add_slot_tests(suite);
    add_copy_tests(suite);
    add_host_op_tests(suite);
    add_event_tests(suite);
    return run_suite(suite, false);
}
