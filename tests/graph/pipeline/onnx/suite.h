#pragma once

#include <check.h>

void add_file_tests(Suite *suite);
void add_fusion_tests(Suite *suite);
void add_plan_tests(Suite *suite);
void add_precision_tests(Suite *suite);
void add_property_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_rows_tests(Suite *suite);
void add_run_tests(Suite *suite);
