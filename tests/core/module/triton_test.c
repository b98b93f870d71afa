/* A kernel from Triton, which triton_kernel.py compiles and describes in the environment. */
#include "shared.h"

enum { ROWS = 3, COLUMNS = 1000 };

static uint32_t number(const char *variable) {
    const char *text = getenv(variable);
    ck_assert_msg(text, "%s is not set", variable);
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

START_TEST(a_triton_kernel_sums_rows) {
    const char *path = getenv(_i ? "TRITON_KERNEL_PTX" : "TRITON_KERNEL_CUBIN");
    if (!path && skip("tests/core/module/triton_kernel.py runs this")) return;
    WEIR_AUTO weir_module *module = weir_module_load_file(
        ctx, path,
        SIGNED("add_row_sums",
               "u32 columns, in u32 x[], inout u32 sums[], u64 global_scratch, u64 profile_scratch"),
        &err);
    ck_assert_msg(module, "%s", err.message);

    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_U32, (size_t)ROWS * COLUMNS);
    WEIR_AUTO weir_buffer *sums = new_u32(ROWS, 0);
    weir_launch shape = {.grid = {ROWS},
                         .block = {number("TRITON_KERNEL_THREADS")},
                         .shared_bytes = number("TRITON_KERNEL_SHARED")};
    weir_arg args[] = {weir_arg_u32(COLUMNS), weir_arg_buffer(x), weir_arg_buffer(sums), weir_arg_u64(0),
                       weir_arg_u64(0)};
    run_both_ways(
        WEIR_ALL(iota(x, 0), weir_op_launch_named(module, "add_row_sums", shape, args, LENGTH(args))));
    ASSERT_ELEMENTS(sums, 2 * 499500, 2 * 1499500, 2 * 2499500);
}
END_TEST

void add_triton_tests(Suite *suite) {
    tcase_add_loop_test(add_case(suite, "triton"), a_triton_kernel_sums_rows, 0, 2);
}
