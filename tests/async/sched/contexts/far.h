/* A second context for the fixture's runtime: another CPU device, or another context of the same GPU. */
#pragma once

#include "expect.h"

enum { N = 1000 };

static weir_context *far;
static weir_module *far_mod;

static void open_far(weir_context_options options) {
    options.own = on_gpu();
    options.device = on_gpu() ? NULL : "cpu:1";
    far = open_context(options);
    far_mod = test_kernels_load(far, &err);
    ASSERT_OK(weir_runtime_add_context(rt, far, &err));
}

static void set_up_far(void) {
    open_far((weir_context_options){0});
}

static void release_far(void) {
    weir_unref(far_mod);
    weir_unref(far);
}

static TCase *with_far(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up_far, release_far);
    return tests;
}

static weir_buffer *far_u32(size_t count) {
    weir_buffer *buffer = weir_buffer_new(far, WEIR_U32, count, &err);
    ck_assert_msg(buffer, "%s", err.message);
    return buffer;
}

static weir_device_op *far_add(weir_buffer *x, uint32_t amount) {
    return test_kernels_add(far_mod, weir_launch_1d(N), weir_buffer_count(x), amount, x);
}
