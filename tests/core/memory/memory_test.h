#pragma once

#include "expect.h"

#include <stdatomic.h>

enum { N = 1024 };

void add_device_tests(Suite *suite);
void add_kinds_tests(Suite *suite);
void add_borrow_tests(Suite *suite);
void add_dlpack_tests(Suite *suite);

/* A weir_release_function that counts its calls in an atomic_int. */
void count_release(void *calls);

/* That count, once the background has caught up. */
int releases(atomic_int *calls);

/* Takes a u32 buffer through kernels, fills and copies: on a stream, eagerly, held by a graph and bound to
 * one. */
void assert_works_everywhere(weir_buffer *x);
