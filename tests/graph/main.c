#include "support.h"

void add_replay_tests(Suite *suite);
void add_compile_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_failure_case_tests(Suite *suite);
void add_arena_tests(Suite *suite);
void add_control_tests(Suite *suite);
void add_driver_rules_tests(Suite *suite);
void add_count_tests(Suite *suite);
void add_rows_tests(Suite *suite);
void add_build_tests(Suite *suite);
void add_large_slot_tests(Suite *suite);
void add_on_stream_tests(Suite *suite);
void add_thread_tests(Suite *suite);
void add_fail_if_tests(Suite *suite);
void add_nested_slot_tests(Suite *suite);

int main(void) {
    Suite *suite = suite_create("graph");
    add_replay_tests(suite);
    add_compile_tests(suite);
    add_refusal_tests(suite);
    add_failure_case_tests(suite);
    add_arena_tests(suite);
    add_control_tests(suite);
    add_driver_rules_tests(suite);
    add_count_tests(suite);
    add_rows_tests(suite);
    add_build_tests(suite);
    add_large_slot_tests(suite);
    add_on_stream_tests(suite);
    add_thread_tests(suite);
    add_fail_if_tests(suite);
    add_nested_slot_tests(suite);
    return run_suite(suite, false);
}
