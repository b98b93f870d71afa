/* What the tests of the graph cache and of templates share. */
#pragma once

#include "expect.h"

/* Uploads `count` values, makes each x * 3 + index + 5 by way of two temps, and downloads them. */
weir_device_op *request(const uint32_t *in, uint32_t *out, size_t count);

/* Runs such a request with new values, through the template unless that is NULL, and checks it. */
void run_request(weir_template *through, size_t count);

/* Runs the op, which it does not consume, until the cache has launched it. */
void warm(weir_device_op *op);

/* The same for requests of this size. */
void warm_requests(size_t count);

/* Runs the loop until it is idle, and so until a build has ended. */
void settle(void);

uint64_t as_graphs(void);

/* Four kernels on x, in one of 81 structures. */
weir_device_op *structure(size_t which, weir_buffer *x);

void add_cache_tests(Suite *suite);
void add_eager_tests(Suite *suite);
void add_bounds_tests(Suite *suite);
void add_template_tests(Suite *suite);
void add_fail_if_tests(Suite *suite);
void add_sweep_tests(Suite *suite);
