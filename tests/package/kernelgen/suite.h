/* Each test program defines its suite, and main.c runs it. */
#pragma once

#include <check.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Adds the program's tests to its one case. */
void add_tests(TCase *tests);
